"""The papers' tables. Rates are fractions, from the counts wherever a paper gives them."""

# The images and palms of each database.
SIZES = {"PolyU-I": (600, 100), "PolyU-II": (7752, 386)}
# SHA-256 of the sorted SHA-256 digests of the files of the public copy of PolyU-I.
POLYU1_DIGEST = "0b876618b27e0f5418630ec6d0c93935a0de602bcdeb593e2b91d6e159b46e0b"


def _shares(total: int, rows: dict[str, list[float]]) -> dict[str, list[float]]:
    return {name: [round(value / total, 6) for value in row] for name, row in rows.items()}


EKINCI_1_LENGTHS = [25, 75, 125, 200, 300]
EKINCI_1 = _shares(
    300,
    {
        "PCA": [212, 231, 229, 227, 231],
        "KPCA": [149, 186, 224, 221, 233],
        "DCT+KPCA": [218, 231, 240, 240, 242],
        "FFT+KPCA": [194, 226, 240, 244, 242],
        "DWT+KPCA": [215, 234, 237, 242, 244],
    },
)

EKINCI_2_SAMPLES = [1, 2, 3, 4]
EKINCI_2 = _shares(
    100,
    {
        "PCA+LED": [66.0, 74.25, 77.3, 70.0],
        "PCA+WED": [80.2, 93.5, 95.0, 97.5],
        "KPCA+LED": [73.6, 83.75, 84.0, 82.0],
        "KPCA+WED": [80.6, 94.0, 96.67, 98.0],
        "FFT+KPCA+LED": [82.0, 92.25, 90.6, 92.0],
        "FFT+KPCA+WED": [82.8, 98.0, 98.67, 99.5],
        "DCT+KPCA+LED": [80.0, 89.5, 90.0, 90.5],
        "DCT+KPCA+WED": [82.4, 95.75, 97.33, 98.0],
        "DWT+KPCA+LED": [82.8, 89.5, 90.3, 91.0],
        "DWT+KPCA+WED": [82.0, 95.75, 97.67, 98.0],
    },
)

EKINCI_3_LENGTHS = [50, 75, 100, 200, 300]
EKINCI_3 = _shares(
    3850,
    {
        "PCA": [3411, 3477, 3498, 3513, 3513],
        "DWT+PCA": [3444, 3513, 3546, 3570, 3568],
        "KPCA": [3411, 3481, 3498, 3508, 3510],
        "DCT+KPCA": [3455, 3528, 3554, 3595, 3598],
        "FFT+KPCA": [2746, 2933, 3034, 3174, 3253],
        "DWT+KPCA": [3457, 3531, 3558, 3584, 3587],
    },
)

EKINCI_4_LENGTHS = [50, 100, 200, 300, 380]
EKINCI_4 = _shares(
    100,
    {
        "PCA+LED": [60.664, 71.804, 74.568, 74.395, 74.136],
        "PCA+WED": [98.747, 99.179, 99.093, 99.05, 98.963],
        "DWT+PCA+LED": [59.542, 71.459, 87.305, 87.737, 87.737],
        "DWT+PCA+WED": [98.834, 99.309, 99.352, 99.352, 99.395],
        "KPCA+LED": [63.557, 73.661, 75.82, 74.697, 73.92],
        "KPCA+WED": [98.877, 99.222, 99.05, 99.006, 98.92],
        "DWT+KPCA+LED": [83.462, 86.01, 86.01, 87.435, 88.039],
        "DWT+KPCA+WED": [98.747, 99.309, 99.568, 99.654, 99.654],
    },
)

LI_1_LENGTH = 40
LI_1 = {  # rank-1, seconds
    "PCA+NN": (0.8233, 6.52),
    "PCA+CS": (0.88, 14.08),
    "Gabor+NN": (0.9367, 54.63),
    "Gabor+CS": (0.9567, 61.78),
    "Directional+NN": (0.9567, 33.49),
    "Directional+CS": (0.97, 43.27),
}
