# Policies, and the writes to try under each. A policy with no matchConstraints matches all of example.com, one with no
# Binding denies, and a case with no writes creates one Sample.
sample:
  text: m7i.large
  version: v1.33.1
  count: 3
  ratio: 0.5
  large: 9007199254740993
  enabled: true
  nothing: null
  empty: []
  none: {}
  numbers: [3, 1, 2]
  words: [b, a]
  mixed: [1, a, true]
  size: 100Gi
  wait: 90s
  network: 10.0.0.0/16
  odd-key: 1
  a__dash__b: 2
  namespace: inner
  tags: {team: shop, example.com/cost: "7"}
  pools: [{name: a, replicas: 2}, {name: b}]

cases:
  # Messages
  - spec: {validations: [{expression: "  false\n"}]}
  - spec: {validations: [{expression: "false", message: "  padded  ", reason: Forbidden}]}
  - spec: {validations: [{expression: "false", messageExpression: "''"}]}
  - spec: {validations: [{expression: "true"}, {expression: "false", message: second}, {expression: "false", message: third}]}
  - spec: {validations: [{expression: "false", message: first}, {expression: object.missing == 1}, {expression: "false", message: third}]}
    bindings: [{validationActions: [Warn]}]

  # failurePolicy
  - spec: {failurePolicy: Ignore, validations: [{expression: object.missing == 1}]}
  - spec: {failurePolicy: Ignore, validations: [{expression: object.missing == 1}, {expression: "false", message: still}]}
  - spec: {failurePolicy: Fail, validations: [{expression: object.missing == 1, message: unused}]}
  - spec: {auditAnnotations: [{key: a, valueExpression: "string(object.spec.text)"}]}
  - spec: {auditAnnotations: [{key: a, valueExpression: "string(object.missing)"}]}
  - spec: {auditAnnotations: [{key: a, valueExpression: "string(object.missing)"}]}
    bindings: [{validationActions: [Warn]}]
  - spec: {failurePolicy: Ignore, auditAnnotations: [{key: a, valueExpression: "string(object.missing)"}]}

  # matchConditions
  - spec: {matchConditions: [{name: a, expression: "true"}], validations: [{expression: "false"}]}
  - spec: {matchConditions: [{name: a, expression: "true"}, {name: b, expression: "false"}], validations: [{expression: "false"}]}
  - spec: {matchConditions: [{name: a, expression: object.missing == 1}], validations: [{expression: "true"}]}
  - spec: {matchConditions: [{name: a, expression: object.missing == 1}, {name: b, expression: "false"}], validations: [{expression: "false"}]}
  - spec: {matchConditions: [{name: a, expression: object.missing == 1}, {name: b, expression: object.other == 1}], validations: [{expression: "true"}]}
  - spec: {matchConditions: [{name: a, expression: object.missing == 1}, {name: b, expression: object.missing == 1}], validations: [{expression: "true"}]}
  - spec: {failurePolicy: Ignore, matchConditions: [{name: a, expression: object.missing == 1}], validations: [{expression: "false"}]}

  # variables
  - spec:
      variables: [{name: a, expression: object.spec.count}, {name: b, expression: variables.a * 2}]
      validations: [{expression: variables.b < 6, messageExpression: "'twice is ' + string(variables.b)"}]
  - spec: {variables: [{name: a, expression: object.missing}], validations: [{expression: "true || variables.a == 1"}]}
  - spec: {variables: [{name: a, expression: object.missing}], validations: [{expression: "variables.a == 1 || true"}]}
  - spec: {variables: [{name: a, expression: object.missing}], validations: [{expression: variables.a == 1}]}
  - spec: {variables: [{name: a, expression: object.missing}, {name: b, expression: variables.a}], validations: [{expression: variables.b == 1}]}
  - spec: {variables: [{name: a, expression: object.missing}], validations: [{expression: has(variables.a)}]}
  - spec: {variables: [{name: a, expression: "1"}], validations: [{expression: "has(variables.a) && variables.?a.orValue(2) == 1"}]}
  - spec: {variables: [{name: a, expression: object.spec.count > 5}], validations: [{expression: variables.a}]}
  - spec: {variables: [{name: a, expression: object.spec.enabled}], validations: [{expression: variables.a}]}
  - spec: {variables: [{name: a, expression: "'text'"}], validations: [{expression: "false", messageExpression: variables.a}]}
  - spec: {variables: [{name: a, expression: "'text'"}], validations: [{expression: variables.a > 1}]}
  - spec: {variables: [{name: a, expression: "['x', 'y']"}], validations: [{expression: "false", messageExpression: "variables.a[1]"}]}
  - spec: {variables: [{name: a, expression: "{'x': true}"}], validations: [{expression: variables.a.x}]}
  - spec: {variables: [{name: a, expression: "object.spec.?missing"}], validations: [{expression: variables.a.hasValue()}]}
  - spec: {variables: [{name: a, expression: "quantity('1Gi')"}], validations: [{expression: "variables.a.isLessThan(quantity(object.spec.size))"}]}
  - spec: {variables: [{name: a, expression: "object.spec.pools.filter(p, has(p.replicas))"}], validations: [{expression: "variables.a.all(p, p.replicas > 2)"}]}
  - spec: {variables: [{name: a, expression: object.spec.count}], validations: [{expression: "[1].all(object, variables.a == 3 && object == 1)"}]}
  - spec: {variables: [{name: a, expression: "1"}], validations: [{expression: "[{'a': 2}].all(variables, variables.a == 2)"}]}
  - spec: {variables: [{name: a, expression: variables.b}, {name: b, expression: "1"}], validations: [{expression: "true"}]}
  - spec: {variables: [{name: a, expression: "1"}], validations: [{expression: variables.b == 1}]}
  - spec: {variables: [{name: a, expression: "1"}], validations: [{expression: "variables['a'] == 1"}]}
  - spec: {variables: [{name: a, expression: "1"}, {name: a, expression: "2"}], validations: [{expression: variables.a == 2}]}
  - spec: {variables: [{name: a-b, expression: "1"}], validations: [{expression: "true"}]}
  - spec: {variables: [{name: while, expression: "1"}], validations: [{expression: "true"}]}
  - spec: {variables: [{name: a, expression: "true"}], matchConditions: [{name: a, expression: variables.a}], validations: [{expression: "false"}]}

  # Operations
  - spec:
      validations:
        - expression: "false"
          messageExpression: >-
            '%s %s %s %s/%s %s %s %s'.format([request.operation, request.namespace, request.name, request.kind.group, request.kind.version,
            request.kind.kind, object == null, oldObject == null])
    writes: &operations [{new: {}}, {old: {}, new: {spec: {count: 4}}}, {old: {}}]
  - spec: {validations: [{expression: object.spec.count <= oldObject.spec.count}]}
    writes: *operations
  - spec: {validations: [{expression: "!has(oldObject.spec)"}]}
    writes: *operations
  - spec: {validations: [{expression: "oldObject.?spec.?count.orValue(0) == 0"}]}
    writes: *operations
  - spec: {validations: [{expression: "object.?spec.count.hasValue()"}]}
    writes: *operations
  - spec: {validations: [{expression: "oldObject == null || object == null || object.spec == oldObject.spec"}]}
    writes: [{old: {}, new: {}}, {old: {}, new: {spec: {count: 3}}}, {old: {spec: {a: [1, 2]}}, new: {spec: {a: [2, 1]}}}, {old: {spec: {a: null}}, new: {spec: {b: null}}}]
  - spec: {validations: [{expression: "false", messageExpression: "request.resource.resource + ' ' + request.requestKind.kind"}]}
    writes: [{new: {}}, {new: {kind: SampleClass}}, {new: {kind: SampleProxy}}, {new: {kind: SampleGateway}}, {new: {kind: SampleBox}}, {new: {kind: SampleMesh}}]

  # Matching
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [samples]}]}, validations: &never [{expression: "false"}]}
    writes: *operations
  - spec: {matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [sampleproxies, "samples/*", sampleclasses/status]}]}, validations: *never}
    writes: &kinds [{new: {}}, {new: {kind: SampleClass}}, {new: {kind: SampleProxy}}]
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: ["*/*"]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: ["*/status"]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.org], apiVersions: [v1], operations: [CREATE], resources: [samples]}]}, validations: *never}
  - spec: {matchConstraints: {matchPolicy: Exact, resourceRules: [{apiGroups: [example.com], apiVersions: [v2], operations: [CREATE], resources: [samples]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [samples], scope: Cluster}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [samples], scope: Namespaced}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: ["*"], resourceNames: [object-1]}]}, validations: *never}
    writes: *kinds
  - spec:
      matchConstraints:
        resourceRules: &all [{apiGroups: [example.com], apiVersions: [v1], operations: ["*"], resources: ["*"]}]
        excludeResourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [sampleclasses]}]
      validations: *never
    writes: *kinds
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchLabels: {tier: production}}}, validations: *never}
    writes: &labels
      - {new: {}}
      - {new: {metadata: {labels: {tier: production}}}}
      - {new: {metadata: {labels: {tier: staging}}}}
      - {old: {metadata: {labels: {tier: production}}}, new: {}}
      - {old: {}, new: {metadata: {labels: {tier: production}}}}
      - {old: {metadata: {labels: {tier: production}}}}
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [production]}]}}, validations: *never}
    writes: *labels
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}, validations: *never}
    writes: *labels
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchExpressions: [{key: tier, operator: Exists}, {key: tier, operator: In, values: [staging, test]}]}}, validations: *never}
    writes: *labels

  # Bindings
  - spec: {validations: *never}
    bindings: [{validationActions: [Deny, Audit], matchResources: {objectSelector: {matchLabels: {tier: production}}}}]
    writes: *labels
  - spec: {validations: *never}
    bindings:
      - {validationActions: [Warn], matchResources: {objectSelector: {matchLabels: {tier: staging}}}}
      - {validationActions: [Deny], matchResources: {objectSelector: {matchLabels: {tier: production}}}}
    writes: *labels
  - spec: {validations: *never}
    bindings: [{validationActions: [Warn, Audit], matchResources: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [sampleproxies]}]}}]
    writes: *kinds

  # Mistakes
  - spec: {}
  - spec: {validations: [{expression: ""}]}
  - spec: {validations: [{expression: "true", message: "two\nlines"}]}
  - spec: {validations: [{expression: "true", reason: Because}]}
  - spec: {validations: [{expression: "true", mesage: typo}]}
  - spec: {failurePolicy: Warn, validations: *never}
  - spec: {matchConstraints: {}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [samples]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [create], resources: [samples]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: [{apiGroups: [example.com, "*"], apiVersions: [v1], operations: [CREATE], resources: [samples]}]}, validations: *never}
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchExpressions: [{key: tier, operator: In}]}}, validations: *never}
  - spec: {matchConstraints: {resourceRules: *all, objectSelector: {matchLabels: {"a b": c}}}, validations: *never}
  - spec: {matchConditions: [{name: a, expression: "true"}, {name: a, expression: "true"}], validations: *never}
  - spec: {matchConditions: [{name: "a b", expression: "true"}], validations: *never}
  - spec: {matchConditions: [{name: a, expression: object.spec.enabled}], validations: *never}
  - spec: {auditAnnotations: [{key: a, valueExpression: "1"}]}
  - spec: {validations: *never}
    bindings: [{validationActions: [Deny, Warn]}]
  - spec: {validations: *never}
    bindings: [{validationActions: []}]

expressions:
  # Fields of dyn
  - object.spec.enabled
  - object.spec.enabled == true
  - "!object.spec.enabled"
  - object.spec.enabled && object.spec.count == 3
  - object.spec.text && true
  - object.spec.count || false
  - "(object.spec.text ? 1 : 2) == 1"
  - "!object.spec.text"
  - object.spec.missing.deeper == 1
  - has(object.spec.missing.deeper)
  - has(object.spec.nothing)
  - object.spec.nothing == null
  - object.spec.nothing.deeper == 1
  - has(object.spec.nothing.deeper)
  - object.spec.text.deeper == 1
  - has(object.spec.text.deeper)
  - object.spec.numbers.deeper == 1
  - has(object.spec.numbers.deeper)
  - object.spec.numbers.?deeper.hasValue()
  - object.spec.?nothing.hasValue()
  - object.spec.?nothing.?deeper.hasValue()
  - object.spec.?text.?deeper.hasValue()
  - object.spec.?missing.value() == 1
  - object.spec['odd-key'] == 1
  - object.spec.odd__dash__key == 1
  - object.spec.a__dash__b == 2
  - object.spec.namespace == 'inner'
  - object.metadata.namespace.startsWith('row-')
  - object.metadata.labels.tier == 'production'
  - object.metadata.?labels[?'tier'].orValue('') != 'production'
  - "'team' in object.spec.tags"
  - "'missing' in object.spec.tags"
  - "1 in object.spec.tags"
  - "'m' in object.spec.text"
  - "'a' in object.spec.nothing"
  - object.spec.tags['example.com/missing'] == ''
  - object.spec.tags[1] == ''
  - object.spec.numbers[3] == 1
  - object.spec.numbers[-1] == 1
  - object.spec.numbers['a'] == 1
  - object.spec.numbers[object.spec.ratio] == 1
  - object.spec.text[0] == 'm'
  - request.subResource == ''
  - has(request.subResource)
  - request.name
  - request.missing == ''
  - request.name == 1
  # Numbers
  - object.spec.count == 3.0
  - object.spec.count > 2.5 && object.spec.ratio < 1
  - object.spec.count + 0.5 > 3.0
  - object.spec.ratio * 2 == 1
  - object.spec.count / 2 == 1 && object.spec.count % 2 == 1
  - object.spec.count / 0 == 1
  - object.spec.large == 9007199254740993 && object.spec.large != 9007199254740992
  - object.spec.count == '3'
  - object.spec.count != '3'
  - object.spec.count > '2'
  - object.spec.text > 2
  - object.spec.nothing > 2
  - 2 < object.spec.nothing
  - object.spec.nothing + 1 == 1
  - object.spec.numbers > 1
  - object.spec.text + 1 == 'a'
  - "'a' + object.spec.count == 'a3'"
  - -object.spec.text == 1
  - -object.spec.nothing == 1
  - "!object.spec.nothing"
  - "!object.spec.count"
  - object.spec.enabled + 1 == 1
  - object.spec.ratio % 2 == 1
  - object.spec.text * 2 == 1
  - object.spec.numbers - 1 == 1
  - object.spec.tags + 1 == 1
  - size(object.spec.enabled) == 1
  - object.spec.enabled > 1
  - int(object.spec.tags['example.com/cost']) == 7
  - int(object.spec.text) == 7
  - int(object.spec.nothing) == 0
  - int(object.spec.enabled) == 1
  - string(object.spec.numbers) == ''
  - string(object.spec.nothing) == 'null'
  - type(object.spec.count) == int && type(object.spec.ratio) == double && type(object.spec.tags) == map && type(object.spec.empty) == list
  # Lists and maps
  - size(object.spec.empty) == 0 && size(object.spec.none) == 0 && object.spec.text.size() == 9
  - size(object.spec.count) == 1
  - size(object.spec.nothing) == 0
  - object.spec.pools.all(p, p.replicas >= 2)
  - object.spec.pools.all(p, p.replicas > 2)
  - object.spec.pools.exists(p, p.replicas == 2)
  - object.spec.pools.exists_one(p, p.replicas == 2)
  - object.spec.pools.map(p, p.?replicas.orValue(1)).sum() == 3
  - object.spec.pools.map(p, p.name) == ['a', 'b']
  - object.spec.pools.all(p, p.name)
  - object.spec.count.all(x, true)
  - object.spec.nothing.all(x, true)
  - object.spec.text.exists(x, true)
  - object.spec.tags.all(k, object.spec.tags[k] != '')
  - object.spec.tags.all(k, v, k.size() > 3 && v != '')
  - object.spec.numbers.sum() == 6 && object.spec.numbers.max() == 3 && !object.spec.numbers.isSorted()
  - object.spec.empty.sum() == 0
  - object.spec.empty.max() == 0
  - object.spec.words.sum() == 0
  - object.spec.words.join('-') == 'b-a'
  - object.spec.mixed.join() == ''
  - object.spec.mixed.exists(x, x == 'a') && 1.0 in object.spec.mixed
  - object.spec.numbers + object.spec.words == [3, 1, 2, 'b', 'a']
  - size(object.spec.numbers + object.spec.words) == 5
  - object.spec.text in ['m7i.large', 'c7i.large']
  - object.spec.count in [1, 2]
  - sets.contains(['a', 'b', 'c'], object.spec.words)
  - "object.spec.tags == {'team': 'shop', 'example.com/cost': '7'}"
  - object.spec.none == object.spec.empty
  # Libraries
  - object.spec.text.matches('^[mc]7')
  - object.spec.count.matches('3')
  - object.spec.nothing.matches('3')
  - object.spec.count.startsWith('3')
  - object.spec.nothing.startsWith('3')
  - object.spec.text.startsWith(object.spec.count)
  - object.spec.numbers.contains('3')
  - object.spec.count.split('.') == ['3']
  - object.spec.count.lowerAscii() == '3'
  - object.spec.text.split('.')[1] == 'large' && object.spec.text.indexOf('7') == 1 && object.spec.words.indexOf('a') == 1
  - object.spec.text.matches('(')
  - semver(object.spec.version, true).compareTo(semver('1.32.0')) >= 0
  - semver(object.spec.version).major() == 1
  - semver('1.33').major() == 1
  - semver('1.033.0').major() == 1
  - semver('1.3.x-a').major() == 1
  - semver(object.spec.text, true).major() == 1
  - semver(object.spec.count).major() == 1
  - isSemver(object.spec.version) || semver(object.spec.version, true).minor() == 33
  - quantity(object.spec.size).isGreaterThan(quantity('50Gi'))
  - quantity(object.spec.count).asInteger() == 3
  - quantity(object.spec.text).asInteger() == 3
  - duration(object.spec.wait) < duration('2m')
  - duration(object.spec.text) < duration('2m')
  - cidr('10.0.0.0/8').containsCIDR(object.spec.network)
  - cidr(object.spec.text).prefixLength() == 8
  - "!format.dns1123Label().validate(object.metadata.name).hasValue()"
  - now > timestamp('2020-01-01T00:00:00Z')
  - self.spec.count == 3
  - object.spec.count ==

messages:
  - "'  padded  '"
  - "' '"
  - "'two\\nlines'"
  - "'trailing\\n'"
  - object.spec.text
  - "1"
  - string(object.spec.missing)
  - "'size ' + object.spec.text"
  - "'count ' + object.spec.count"
  - "string(object.spec.count) + string(object.spec.ratio) + string(object.spec.enabled)"
  - "'%s %d %s %s %s'.format([object.spec.text, object.spec.count, object.spec.ratio, object.spec.enabled, object.spec.nothing])"
  - "'%s %s %s'.format([object.spec.words, object.spec.numbers, object.spec.mixed])"
  - "'%s'.format([object.spec.tags])"
  - "'%s'.format([object.spec])"
  - "'%s'.format([object.spec.pools])"
  - "'%s'.format([[object.spec.ratio]])"
  - "'%d'.format([object.spec.text])"
  - "'%.1f'.format([object.spec.ratio])"
  - "object.spec.pools.filter(p, !has(p.replicas)).map(p, p.name).join(', ')"
  - "'xxxxxxxxxxxxxxxx'.replace('x', 'xxxxxxxxxxxxxxxx').replace('x', 'xxxxxxxxxxxxxxxxxxxx') + 'x'"
  - "request.name"
