"""How is one request made? Connections, access, robots.txt and pace."""
