"""The table in the browser. All rules and judgement are here; `static/` only shows them."""
