# Pruning, nulls and defaults
- schema:
    type: object
    properties:
      plain: {type: string}
      nullable: {type: string, nullable: true, default: x}
      defaulted: {type: string, default: x}
      choice: {type: string, nullable: true, enum: [a, null]}
      list: {type: array, items: {type: object, properties: {a: {type: integer}}}}
      map: {type: object, additionalProperties: {type: string}}
      anything: {type: object, additionalProperties: true}
      nothing: {type: object, additionalProperties: false}
      open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {closed: {type: object}}}
  values:
    - {}
    - {plain: null, nullable: null, defaulted: null, map: {a: null, b: c}}
    - {extra: {a: 1}, metadata: {}, list: [{a: null, b: 1}]}
    - {list: [null], choice: null}
    - {anything: {a: 1, b: {c: 1}}, nothing: {a: 1}}
    - {open: {a: {b: null}, closed: {c: 1}}}
    - {plain: {a: 1}}
- schema:
    type: object
    x-kubernetes-embedded-resource: true
    properties: {data: {type: string}}
    x-kubernetes-validations: [{rule: "self.kind == 'A' && self.metadata.name == 'a'"}]
  values:
    - {apiVersion: v1, kind: A, metadata: {name: a, labels: {a: b}}, data: x, extra: 1}
    - {apiVersion: v1, kind: A, metadata: {name: b, labels: {a: "-"}, annotations: {"a b": c}}}
    - {data: x}
    - {apiVersion: v1, kind: "", metadata: {name: a}}

# Numbers
- schema: {type: number, minimum: 0.5, maximum: 2.5, multipleOf: 0.25}
  values: [0.25, 0.75, 0.8, 2.75]
- schema: {type: number, minimum: 0.5}
  values: [0, -1]
- schema: {type: integer, format: int32, multipleOf: 5, maximum: 4294967295}
  values: [5, 7]
- schema: {type: string, format: int-or-string, x-kubernetes-int-or-string: true}
  values: [1, a, 1.5]
- schema: {type: string, maxLength: 1, anyOf: [{enum: [a]}, {pattern: b}]}
  values: [a, cc]

# List types
- schema: {type: array, x-kubernetes-list-type: set, items: {type: string}, x-kubernetes-validations: [{rule: self == oldSelf}, {rule: "size(self + ['a']) < 3"}]}
  values: [[a, b], [b, c], [a, a, a]]
  updates: [[[a, b], [b, a]], [[a, b], [a]], [[a, a], [a, a]]]
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name, port]
    items:
      type: object
      required: [name]
      properties:
        name: {type: string}
        port: {type: integer, default: 80}
        size: {type: integer, maximum: 5, x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]}
  values: [[{name: a}, {name: a, port: 81}], [{name: a}, {name: a, port: 80}], [1]]
  updates:
    - [[{name: a, port: 80, size: 3}, {name: b, port: 80, size: 1}], [{name: b, size: 2}, {name: a, size: 2}]]
    - [[{name: a, port: 80, size: 9}], [{name: b, size: 9}, {name: a, size: 9}]]
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items: {type: object, properties: {name: {type: string}, size: {type: integer}}}
    x-kubernetes-validations: [{rule: self == oldSelf}]
  updates: [[[{name: a}, {name: b}], [{name: b}, {name: a}]], [[{name: a}], [{name: a, size: 1}]], [[1], [1]]]

# Transition rules and ratcheting
- schema:
    type: object
    required: [needed]
    properties:
      needed: {type: string}
      other: {type: integer}
      short: {type: string, minLength: 3}
      even: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0}]}
      grows: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf}]}
      once: {type: string, x-kubernetes-validations: [{rule: "oldSelf.orValue('first') == self", optionalOldSelf: true}]}
      list: {type: array, items: {type: integer, minimum: 0, x-kubernetes-validations: [{rule: self != 1}]}}
      open: {type: object, x-kubernetes-preserve-unknown-fields: true, maxProperties: 0}
      absent: {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: self.a == 'a'}]}
  values: [{needed: x, once: first, grows: 1}, {needed: x, once: second, short: a, even: 1}, {even: 1}]
  updates:
    - [{short: a}, {short: a}]
    - [{short: a}, {short: a, other: 1}]
    - [{needed: x, short: a, even: 1}, {needed: z, short: a, even: 1}]
    - [{needed: x, short: a, even: 1}, {needed: x, short: b, even: 3}]
    - [{needed: x, grows: 1, once: second}, {needed: x, grows: 1, once: second}]
    - [{needed: x, once: first}, {needed: x, once: second}]
    - [{needed: x, list: [-1, 1]}, {needed: z, list: [-1, 1]}]
    - [{needed: x, list: [-1, 1]}, {needed: x, list: [-1, 1, 2]}]
    - [{needed: x, open: {a: 1}}, {needed: x, open: {a: 1}}]
    - [{needed: x, absent: {}}, {needed: x, absent: {}}]
    - [{needed: x}, {needed: x, even: 1}]
- schema:
    type: object
    properties: {a: {type: string, nullable: true}, list: {type: array, items: {type: integer, nullable: true}}}
    x-kubernetes-validations: [{rule: "!has(self.a)"}, {rule: "!has(self.list) || self.list.all(x, type(x) == null_type)"}]
  values: [{a: null, list: [null]}, {a: x, list: [1]}]
