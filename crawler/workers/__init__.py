"""Where are responses read? In local worker processes, or on Dask."""
