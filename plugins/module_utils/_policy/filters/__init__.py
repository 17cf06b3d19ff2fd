"""The hard rules that close a host to a server, wherever the other servers are."""
