"""The registry: one route for each command, in the order that help lists them."""

COMMANDS = [
    "hello",
    "files create",
    "files download",
    "files update",
    "help-api api-aux get",
    "international-wholesale-customers preferred-delivery-arrangements seasonal-exceptions get",
    "login create",
    "orders create",
    "orders delete",
    "orders get",
    "orders lines replace",
    "orders list",
    "orders purge",
    "orders receipt get",
    "orders update",
    "reports get",
    "reports get-2",
    "session logout",
    "session revoke",
    "shelves update",
]
