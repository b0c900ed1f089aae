openapi: 3.0.3
info:
  title: Café
  version: 1.0
servers:
  - url: https://api.example/v1
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List the café's orders.
      parameters:
        - &country
          name: country
          in: query
          required: yes
          schema:
            type: string
            enum: [NO, SE, 007, 2024-01-31]
        - <<: *country
          name: origin
          required: false
      responses:
        200:
          description: The orders.
