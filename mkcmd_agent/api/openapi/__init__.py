"""Reading what an OpenAPI document says: its operations, schemas, parameters and security."""
