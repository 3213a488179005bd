"""Where are pages fetched and read? In local worker processes, or on Dask."""
