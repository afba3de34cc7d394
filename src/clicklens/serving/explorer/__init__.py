"""The explorer: a search and each ad's page in the browser. `rank --job` prints an ad's review."""
