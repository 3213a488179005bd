"""What is next? Discovery, admission, scope, queues and the recrawl schedule."""
