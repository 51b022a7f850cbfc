"""Reading tables as people save them: CSV, JSON, Parquet and workbooks."""
