"""The server of the table in the browser. All rules and judgement are in `tables/`; `static/` only shows them."""
