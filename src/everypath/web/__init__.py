"""The server behind `everypath ui`. Its pages are in report/html, with the reports."""
