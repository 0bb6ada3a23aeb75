"""Defaults that the library and the commands share. Rates are the chance of what each names."""

# A stranger passes one verification.
FMR = 1e-6
# A stranger is named by one search of a gallery.
FPIR = 1e-5
# A list of duplicates holds any false pair.
FALSE_PAIR_RATE = 1e-3

# The ways to find a hand in a picture. The first is the default.
FINDERS = ("auto", "network", "outline")

# The limits of a service, which `palmcore.service.Settings` explains.
MAX_FAILURES, MAX_CAPTURES, MAX_UPLOAD = 20, 16, 20
