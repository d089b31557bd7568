"""Reading CSV files, workbooks and dates as people save and type them."""
