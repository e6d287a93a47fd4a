- {schema: {type: string, default: a}, discovered: '{"default": "a", "type": "string"}'}
- {schema: {type: string, default: a}, discovered: '{"type":"string","default":"b"}'}
- {schema: {type: string, description: a}, discovered: '{"type":"string"}'}
- {schema: {type: string, description: a&b}, discovered: '{"type":"string","description":"a&b"}'}
- {schema: {type: string}, discovered: '{"type":"string","description":"","nullable":true,"uniqueItems":false,"default":null}'}
- {schema: {type: integer}, discovered: '{"type":"integer","minimum":0}'}
- {schema: {type: boolean}, discovered: '{"type":"boolean","default":false}'}
- {schema: {type: number, default: 1}, discovered: '{"type":"number","default":1.0}'}
- {schema: {type: string, default: a&b}, discovered: '{"type":"string","default":"a\u0026b"}'}
- {schema: {x-kubernetes-preserve-unknown-fields: true, default: {b: 1, a: 2}}, discovered: '{"x-kubernetes-preserve-unknown-fields":true,"default":{"a":2,"b":1}}'}

# Known differences
- {differs: true, schema: {type: object}, discovered: '{"type":"object","properties":{}}'}
- {differs: true, schema: {type: object}, discovered: '{"type":"object","required":[]}'}
- {differs: true, schema: {type: string, default: a&b}, discovered: '{"type":"string","default":"a&b"}'}
- {differs: true, schema: {type: string, enum: [a<b]}, discovered: '{"type":"string","enum":["a<b"]}'}
- {differs: true, schema: {type: array, items: {type: integer}, example: [1, 2]}, discovered: '{"type":"array","items":{"type":"integer"},"example":[1, 2]}'}
- {differs: true, schema: {x-kubernetes-preserve-unknown-fields: true, default: {b: 1, a: 2}}, discovered: '{"x-kubernetes-preserve-unknown-fields":true,"default":{"b":1,"a":2}}'}
