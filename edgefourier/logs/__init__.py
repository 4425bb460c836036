"""Files, tables and generators as typed blocks of rows."""
