"""Tables as people, programs and spreadsheets save them."""

from genlace.io.tables.sheet import Sheet, read_sheet
from genlace.io.tables.subjects import read_table, table_path

__all__ = ["Sheet", "read_sheet", "read_table", "table_path"]
