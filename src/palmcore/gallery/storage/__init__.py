"""A gallery's file: its connections, transactions, formats and copies. It decides no matches."""
