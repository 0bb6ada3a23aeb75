FLOAT32: object
FLOAT64: object
