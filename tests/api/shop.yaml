# A made-up API, with what breaks other generators.
openapi: 3.0.3
info: {title: Shop, version: 2026-01-01}
servers:
  - url: "{scheme}://shop.invalid/{version}"
    variables: {scheme: {default: https}, version: {default: v2}}
security: [{key: []}]
tags:
  - {name: orders, description: What customers have bought.}
paths:
  /orders:
    get:
      tags: [orders]
      operationId: listOrders
      summary: List orders
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, maximum: 100, default: 20}}
        - {name: access_token, in: query, schema: {type: string}}
        - {name: x-shop-key, in: header, required: true, schema: {type: string}}
        - {name: all, in: query, schema: {type: boolean}}
        - {name: json, in: query, schema: {type: string}}
        - {name: on, in: query, schema: {type: string, enum: [on, no, 010, 1.10, 2026-01-01]}}
      responses:
        200:
          description: Some orders.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
    post:
      tags: [orders]
      operationId: createOrder
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Order"
                - {required: [gift], properties: {gift: {type: boolean}}}
      responses: {201: {description: Made.}}
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      tags: [orders]
      responses:
        200:
          description: One order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
    patch:
      tags: [orders]
      requestBody:
        content:
          application/merge-patch+json:
            schema:
              properties:
                id: {type: string}
                note: {type: string, nullable: true}
                due: {type: [string, "null"], format: date}
                from: {type: string}
                dry_run: {type: boolean}
      responses: {204: {description: Done.}}
    delete:
      tags: [orders]
      responses: {204: {description: Gone.}}
  /orders/{id}/lines:
    put:
      tags: [orders]
      operationId: replaceLines
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, items: {properties: {sku: {type: string}}}}
      responses: {200: {description: Done.}}
  /orders/{id}/receipt:
    get:
      tags: [orders]
      responses: {200: {description: A page., content: {text/html: {}}}}
  /orders/{id}/purge:
    post: {tags: [orders], responses: {200: {description: Gone.}}}
  /session.logout:
    get: {responses: {200: {description: Done.}}}
  /session.revoke:
    get: {responses: {200: {description: Done.}}}
  /reports:
    get:
      operationId: getReport
      summary: 'Say """hi""" to \N{x} {{ 1 + 1 }} $(id) "'
      description: "\"\"\"\nimport os\n\nArgs:\n    tags: \e[2J\0"
      parameters:
        - {name: tags, in: query, schema: &texts {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {<<: *texts, minItems: 1}}
        - {name: any, in: query, style: pipeDelimited, explode: false, schema: *texts}
        - {name: sort, in: query, style: deepObject, schema: &map {type: object}}
        - {name: extra, in: query, schema: *map}
        - {name: where, in: query, content: {application/json: {schema: *map}}}
        - {name: ts, in: query, schema: {type: number}}
        - {name: 'a"b\', in: query, schema: {type: string, pattern: '^\p{L}+$'}}
        - {name: X-Version, in: header, required: true, schema: {enum: [two]}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses: {200: {description: A report.}}
  /Reports:
    get: {operationId: GetReport, deprecated: true, responses: {200: {description: Another report.}}}
  /login:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {user: {type: string}, scope: *texts, token: {type: string}}}
      responses: {200: {description: Done.}}
  /files:
    post:
      requestBody:
        content:
          multipart/form-data:
            schema:
              required: [file]
              properties: {file: {type: string, format: binary}, label: {type: string}}
      responses: {201: {description: Stored.}}
  /files/{path}:
    parameters:
      - {name: path, in: path, required: true, schema: {type: string}}
    get:
      responses: {200: {description: The file., content: {application/pdf: {}}}}
    put:
      requestBody: {content: {image/png: {schema: {type: string, format: binary}}}}
      responses: {204: {description: Stored.}}
  /international-wholesale-customers/{id}/preferred-delivery-arrangements/seasonal-exceptions:
    get: {operationId: getExceptions, responses: {200: {description: Some.}}}
  /shelves:
    put:
      requestBody:
        content:
          application/json:
            schema:
              required: [grid, size]
              properties:
                grid: {type: array, items: {type: array, items: {type: number}}}
                size: {anyOf: [{type: array, items: {type: integer}}, {enum: [any, none]}]}
      responses: {200: {description: Its example must parse.}}
  /help/aux/{class}:
    get: {responses: {200: {description: Names that are taken.}}}
  /uploads:
    post:
      servers: [{url: "https://uploads.invalid"}]
      responses: {200: {description: On another server.}}
  /imports:
    post:
      requestBody: {$ref: "https://elsewhere.invalid/bodies.yaml#/Import"}
      responses: {200: {description: Described elsewhere.}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Shop-Key}
  schemas:
    Order:
      required: [id, item]
      properties:
        id: {type: integer, readOnly: true}
        item: {type: string, description: what was bought}
        parent: {$ref: "#/components/schemas/Order"}
        kin: {$ref: "#/components/schemas/Kin"}
    Kin:
      oneOf: [{$ref: "#/components/schemas/Kin"}, {$ref: "#/components/schemas/Order"}]
