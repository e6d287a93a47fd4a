# What `self` is for each line of rules.txt.
schema:
  type: object
  properties:
    count: {type: integer}
    ratio: {type: number}
    whole: {type: number}
    flag: {type: boolean}
    text: {type: string, maxLength: 20}
    unset: {type: string, maxLength: 20}
    long: {type: string}
    port: {x-kubernetes-int-or-string: true}
    share: {x-kubernetes-int-or-string: true}
    wait: {type: string, format: duration}
    day: {type: string, format: date}
    moment: {type: string, format: date-time}
    data: {type: string, format: byte}
    names: {type: array, maxItems: 10, items: {type: string, maxLength: 10}}
    numbers: {type: array, maxItems: 10, items: {type: integer}}
    endless: {type: array, items: {type: string}}
    labels: {type: object, maxProperties: 10, additionalProperties: {type: string, maxLength: 10}}
    pools:
      type: array
      maxItems: 10
      items: {type: object, properties: {name: {type: string, maxLength: 10}, size: {type: integer}}}
    inner: {type: object, properties: {deep: {type: object, properties: {leaf: {type: integer}}}}}
    free: {x-kubernetes-preserve-unknown-fields: true}
    open: {type: object, x-kubernetes-preserve-unknown-fields: true}
    a_b: {type: integer}
    a__b: {type: integer}
    a-b.c/d: {type: integer}
    namespace: {type: integer}
values:
  - count: 3
    ratio: 0.5
    whole: 2
    flag: true
    text: héllo wörld
    port: 80
    share: 50%
    wait: 1h30m
    day: "2024-02-29"
    moment: "2024-03-01T01:02:03.25+02:00"
    data: aGk=
    names: [b, a, c]
    numbers: [3, 1, 2]
    endless: [a]
    labels: {a: x, b-c: z}
    pools: [{name: big, size: 9}, {name: small, size: 1}, {name: none}]
    inner: {}
    free: {a: 1}
    open: {a: 1}
    a_b: 1
    a__b: 2
    a-b.c/d: 3
    namespace: 4
