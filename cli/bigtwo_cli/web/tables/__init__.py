"""The tables, their opponents and their saved deals. Nothing here knows of HTTP, except for a refusal's status."""
