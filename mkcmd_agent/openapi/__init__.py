"""Reading an OpenAPI document into endpoints, their names, and how to sign in."""
