# Definitions
- {name: builtin, schema: {type: string}}
- {name: a.b, schema: {type: string}}
- schema: {description: no type}
- schema: {type: text}
- schema: {type: object, properties: {a: {type: int}, b: {type: "null"}}}
- schema: {type: array}
- schema: {type: array, items: {}}
- schema: {type: object, properties: {a: {}, b: null}}
- schema: {type: object, additionalProperties: {}}
- schema: {type: object, additionalProperties: true}
- schema: {type: object, additionalProperties: false}
- schema: {type: array, items: [{type: string}]}
- schema: {type: [string, "null"]}
- schema: {type: number, minimum: 0.5}
- schema: {type: integer, exclusiveMinimum: 0}
- schema: {type: object, properties: {a: {type: string, required: true}}}
- schema: {type: object, properties: {a: {type: string}}, additionalProperties: {type: string}}
- schema: {x-kubernetes-int-or-string: true, x-kubernetes-preserve-unknown-fields: true}
- schema: {type: string, pattern: "("}
- schema: {type: string, pattern: "(?!a)"}
- schema: {type: string, pattern: "a{1001}"}
- schema: {type: string, anyOf: [{type: string}, {default: a}, {x-kubernetes-validations: [{rule: "true"}]}]}
- schema: {type: object, not: {additionalProperties: {}, properties: {metadata: {}}, x-kubernetes-preserve-unknown-fields: true}}
- schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer, minimum: 1}, {type: string}]}
- schema: {type: string, x-metadata: {labels: {"a b": "-", a/b/c: ok, /: ok, A.com/a: ok}, annotations: {A.com/a: ok, "": ok}}}
- schema: {type: string, default: 1}
- schema: {type: string, example: 1}
- schema: {type: string, enum: [a, 1]}
- schema: {type: string, enum: [a], default: b}
- schema: {type: string, enum: [a], example: b}
- schema: {type: object, default: {a: 1}}
- schema: {type: object, required: [a], default: {}, properties: {a: {type: string, default: x}}}
- schema: {type: object, properties: {a: {type: array, items: {type: integer, minimum: 1, default: 0}}}}
- schema: {type: object, additionalProperties: {type: integer, default: text}}
  values: [{a: null}]
- schema: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}
- schema: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > oldSelf}]}
- schema: {type: integer, example: 1, enum: [0, 1, 2], x-kubernetes-validations: [{rule: self > 1}]}
- schema: {type: array, items: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}}
- schema: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "self.matches('^[a-z]+$')"}]}}
- schema: {type: array, maxItems: 5, items: {type: string, x-kubernetes-validations: [{rule: "self.matches('^[a-z]+$')"}]}}
- schema: {type: object, additionalProperties: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}
- schema: {type: integer, x-kubernetes-validations: [{rule: " "}, {rule: "true", message: " "}, {rule: "1 == 1", message: "a\nb"}, {rule: "1 ==\n1"}]}
- schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: "true", reason: Other, messageExpression: " "}]}}}
- schema: {type: integer, x-kubernetes-validations: [{rule: "true", messageExpression: self}, {rule: "1 == 1", messageExpression: "'is ' + self"}]}
- schema: {type: integer, x-kubernetes-validations: [{rule: "self == oldSelf.orValue(1)", optionalOldSelf: true}]}
- schema:
    type: object
    properties: {a: {type: string}}
    x-kubernetes-validations:
      - {rule: 1 == 1, fieldPath: a}
      - {rule: 2 == 2, fieldPath: .b}
      - {rule: 3 == 3, fieldPath: "[a]"}
      - {rule: 4 == 4, fieldPath: "['a'"}
      - {rule: 5 == 5, fieldPath: .a.b}

# Keywords that vanish
- schema: {type: integer, nullable: true, multipleOf: 2, const: 2, title: T, $ref: "#/a"}
  values: [1, null]
- schema: {type: array, x-kubernetes-list-type: set, items: {type: string}, default: null}
  values: [[a, a]]
- schema: {type: string, enum: [a, null]}
  values: [a, b, null]

# Defaults
- schema:
    type: object
    default: {}
    properties:
      a: {type: string, default: x}
      b: {type: object, default: {}, properties: {c: {type: boolean, default: false}}}
      d: {type: object, properties: {e: {type: integer, default: 1}}}
      list: {type: array, items: {type: object, default: {f: 2}, properties: {f: {type: integer, default: 1}}}}
      map: {type: object, additionalProperties: {type: object, default: {}, properties: {g: {type: string, default: ""}}}}
  values: [null, {a: null, d: {}}, {a: "", b: {c: true}}, {list: [{}, null, {f: 3}]}, {map: {k: null, l: {}}}, {d: null}]
- schema: {type: object, properties: {a: {type: string, default: x}}}
  values: [{}, null]
- schema: {type: integer, default: 9007199254740993}
  values: [9007199254740993, 1234567890123456789, -9007199254740993, 9223372036854775807, 1.5, 1.0000000001, -1.0000000001, "1", true]
- schema: {type: number}
  values: [1, 0.1, 1.0e+21, 1.0e-7, 18446744073709551615]

# Values
- schema: {type: integer, minimum: 1, maximum: 10000000, exclusiveMaximum: true, format: int32}
  values: [0, 1, 9999999, 10000000, 2147483648, 0.5, text, true, []]
- schema: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1000000, format: float}
  values: [0, 0.1, 1000000, 1000000.5, 1.0e+39]
- schema: {type: number, enum: [1, 2.5]}
  values: [1, 1.5, 2.5, 2, 3]
- schema: {type: string, minLength: 2, maxLength: 3, pattern: "^\\w+$"}
  values: [a, ab, abcd, ééé, "ab\n", "a\"\u00a0", 12]
- schema: {type: array, minItems: 1, maxItems: 2, uniqueItems: true, items: {type: object, required: [a], properties: {a: {type: integer}}}}
  values: [[], [{a: 1}], [{a: 1}, {a: 1}], [{a: 1}, {}, {a: x}], [null], {}]
- schema: {type: object, minProperties: 1, maxProperties: 1, additionalProperties: {type: object, properties: {a: {type: integer}}}}
  values: [{}, {k: {}, l: {}}, {k: 1}, {k: {a: x}}, {k: {b: 1}}]
- schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "%$", maximum: 5}
  values: [1, 6, 5%, "5", 1.5, true, null]
- schema: {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {enum: [1, A]}]}
  values: [1, A, 65, 2]
- schema:
    type: object
    properties: {a: {type: string}, b: {type: string}, c: {type: integer}}
    oneOf: [{required: [a], description: allowed here}, {required: [b], properties: {c: {minimum: 1}}}]
    not: {required: [a, c]}
  values: [{a: x}, {}, {a: x, b: x}, {c: 0}, {a: x, c: 1}]
- schema: {type: object, properties: {a: {type: string, anyOf: [{format: ipv4}, {format: ipv6}], allOf: [{minLength: 4}, {pattern: "1"}]}}}
  values: [{a: 1.1.1.1}, {a: "::1"}, {a: x}]
- schema:
    type: object
    properties:
      pool: {type: object, properties: {max: {type: integer}}}
      open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {closed: {type: object}}}
      any: {x-kubernetes-preserve-unknown-fields: true}
      list: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
  values: [{pool: {mxa: 1}, kind: x}, {open: {a: {b: 1}}, any: [{a: null}], list: [{a: 1}]}, {open: {closed: {a: 1}}}, {any: null}, {pool: 1, extra: 1}]
- schema: {type: object, additionalProperties: {type: integer}, oneOf: [{required: [a]}, {allOf: [{minProperties: 1}, {}]}]}
  values: [{}]

# Rules
- schema:
    type: object
    properties:
      min: {type: integer, maximum: 50}
      tags: {type: object, maxProperties: 3, additionalProperties: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self != ''}]}}
    x-kubernetes-validations:
      - {rule: self.min != 1, message: " padded "}
      - {rule: self.min != 2, messageExpression: "'min is %d'.format([self.min])", fieldPath: .min, reason: FieldValueForbidden}
      - {rule: self.min != 3, messageExpression: self.tags.nope, message: fallback, reason: FieldValueRequired}
      - {rule: self.min != 4, messageExpression: "' '", fieldPath: ".tags['a.b']"}
      - {rule: self.min != 5, messageExpression: "'a\\nb'", reason: FieldValueDuplicate}
      - {rule: self.min < 9}
  values: [{min: 0}, {min: 1}, {min: 2}, {min: 3}, {min: 4}, {min: 5}, {min: 51}, {min: 9, extra: 1}, {min: 0, tags: {a: ""}}]
  updates: [[{min: 9}, {min: 9}]]
- schema: {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: "false", fieldPath: "['']"}]}
  values: [{}]
- schema: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: the region cannot change}]}
  values: [north]
  updates: [[north, north], [north, south]]
- schema:
    type: object
    properties:
      size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, messageExpression: "'was %d'.format([oldSelf])"}]}
    x-kubernetes-validations: [{rule: has(self.size) || !has(oldSelf.size)}]
  updates: [[{size: 2}, {size: 1}], [{}, {size: 1}], [{size: 1}, {}], [{size: text}, {size: 1}]]
- schema: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: self == oldSelf}]}
  updates: [[{a: 1}, {a: 1}], [{a: 1}, {a: 2}], [{a: 1}, {}], [{a: 1}, {b: 1}]]
- schema: {x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer, x-kubernetes-validations: [{rule: self > 1}]}}}
  values: [{a: 0}]

# Formats
- schema: {type: string, format: unheard-of}
  values: [a, []]
- schema: {type: string, format: password}
  values: [a, 1, 1.5, true, {}, []]
- schema: {type: string, format: uri}
  values: ["https://example.com/a?b#c", /a, "a:b", "*", "", a/b, example.com, "http://a b", "http://example.com/a b", "http://[::1]:80", "http://[1.2.3.4]", "http://a:b", "http://a:1:2", "db://a:1,b:2", "http://a/%zz", "http://a?%zz", "http://a#b", "http://u s@a", "//a b", ":a", "http://é.example", "http://%41", "http://", "1:a", "http://[fe80::1%25en0]"]
- schema: {type: string, format: email}
  values: [a@example.com, a@b, "A B <a@example.com>", "<a@b>", "\"a b\"@c", "a@b (name)", "a@[1.2.3.4]", "a@[1]", é@é, a, a@, "@b", a..b@c, a.@c, a b@c, "a@b, c@d", a@b., a@b@c, " a@b ", "A <a@b"]
- schema: {type: string, format: hostname}
  values: [a, a-b, ab-c, a-, example.com, a-b.example.com, a.b, 1.2.3.4, a.b1, -a.com, a-.com, a_b.com, example.com., é.example, "", a+b.com, aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]
- schema: {type: string, format: ipv4}
  values: [1.2.3.4, 001.02.3.0, 1.2.3, 1.2.3.256, "::1", "::ffff:1.2.3.4", " 1.2.3.4"]
- schema: {type: string, format: ipv6}
  values: ["::", "2001:DB8::1", "::ffff:1.2.3.4", 1.2.3.4, "fe80::1%eth0", "00001::", "1::2::3", "1:2:3:4:5:6:7::"]
- schema: {type: string, format: cidr}
  values: [10.0.0.1/8, 010.0.0.0/08, 10.0.0.0/33, "::/128", "::/129", 10.0.0.0, 10.0.0.0/, 10.0.0.0/+8]
- schema: {type: string, format: mac}
  values: ["00:00:5e:00:53:01", 00-00-5E-00-53-01-00-00, 0000.5e00.5301, "00005e00530a", "00:00-5e:00:53:01", "00:00:5e:00:53"]
- schema: {type: string, format: uuid}
  values: &uuids [123e4567-e89b-32d3-0456-426614174000, 123E4567E89B42D3A456426614174000, 123e4567-e89b-52d3-b456-426614174000, 123e4567-e89b-42d3-c456-426614174000, 123e4567-e89b]
- {schema: {type: string, format: uuid3}, values: *uuids}
- {schema: {type: string, format: uuid4}, values: *uuids}
- {schema: {type: string, format: uuid5}, values: *uuids}
- schema: {type: string, format: isbn}
  values: &books ["0321751043", "0321751044", 0-8044-2957-X, 978-0321751041, 978 0321751042]
- {schema: {type: string, format: isbn10}, values: *books}
- {schema: {type: string, format: isbn13}, values: *books}
- schema: {type: string, format: creditcard}
  values: [4111 1111 1111 1111, 4111-1111-1111-1112, "378282246310005", "0000000000000000"]
- schema: {type: string, format: ssn}
  values: [000-00-0000, 000 00 0000, "000000000"]
- schema: {type: string, format: hexcolor}
  values: ["#fff", A0B1C2, "#ffff"]
- schema: {type: string, format: rgbcolor}
  values: ["rgb(0, 10 ,255)", "rgb(0,0,256)", "rgb(01,0,0)", "rgb(0,0)"]
- schema: {type: string, format: bsonobjectid}
  values: [507f1f77bcf86cd799439011, 507f]
- schema: {type: string, format: byte, x-kubernetes-validations: [{rule: size(self) > 0}]}
  values: [aGk=, aQ==, aR==, aGk, "", a===, "a-_b", "a+/b"]
- schema: {type: string, format: date}
  values: ["2024-02-29", "2023-02-29", "2024-2-9", "2024-02-29T00:00:00Z"]
- schema: {type: string, format: date-time}
  values: ["2024-02-29T23:59:59Z", "2024-02-29t01:00:00.5+99:00", "2024-02-29T24:00:00Z", "2024-02-29T00:00:00", "2024-02-29 00:00:00Z", "2024-02-29T00:00:60Z"]
- schema: {type: string, format: duration, x-kubernetes-validations: [{rule: self >= duration('1h')}]}
  values: [1h, 59m59.9s, -2h, "0", 1d, 3 weeks, 2 Hours, 5 mins, P1D, 1y, "10", h]
- schema: {type: string, format: k8s-short-name}
  values: [a-b, a.b, A]
- schema: {type: string, format: k8s-long-name}
  values: [a.b, a..b]

# Known differences
- {differs: true, schema: {type: string, format: email}, values: ["team: a@example.com;"]}
- {differs: true, schema: {type: string, format: email}, values: ["a@example.com (a (b))"]}
- {differs: true, schema: {type: array, items: {type: object}}, values: [[{a: 1}]]}
- {differs: true, schema: {type: integer, default: 1, x-kubernetes-validations: [{rule: self.a}]}}
- {differs: true, schema: {x-kubernetes-int-or-string: true, default: true}}
- {differs: true, schema: {type: integer, default: 1, allOf: [{format: unheard-of}]}}
