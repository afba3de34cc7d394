"""The catalog, the Parquet parts that it names, and how SQL reads and writes them."""
