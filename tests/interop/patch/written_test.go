package patch

func writtenRows() []row {
	const (
		object = `{"a":{"b":1},"n":null,"s":"text"}`
		list   = `{"l":["x","y","z"]}`
		nested = `{"l":[{"k":1},{"k":2}],"e":[]}`
		odd    = `{"a/b":1,"m~n":2,"~1":3,"0":4,"-":5}`
	)
	var rows []row
	for _, r := range [][4]string{
		{jsonPatch, "no operations", object, `[]`},
		{jsonPatch, "null for the operations", object, `null`},
		{jsonPatch, "an object for the operations", object, `{"op":"remove","path":"/a"}`},
		{jsonPatch, "an unknown operation", object, `[{"op":"merge","path":"/a","value":1}]`},
		{jsonPatch, "an operation in capitals", object, `[{"op":"ADD","path":"/c","value":1}]`},
		{jsonPatch, "no op", object, `[{"path":"/a","value":1}]`},
		{jsonPatch, "no path", object, `[{"op":"add","value":1}]`},
		{jsonPatch, "an unknown member", object, `[{"op":"add","path":"/c","value":1,"why":"x"}]`},
		{jsonPatch, "operations see earlier ones", object, `[{"op":"add","path":"/c","value":[]},{"op":"add","path":"/c/-","value":{}},{"op":"add","path":"/c/0/d","value":1}]`},
		{jsonPatch, "a late failure fails all", object, `[{"op":"add","path":"/c","value":1},{"op":"remove","path":"/d"}]`},

		{jsonPatch, "add a key", object, `[{"op":"add","path":"/a/c","value":2}]`},
		{jsonPatch, "add overwrites a key", object, `[{"op":"add","path":"/a","value":{"c":2}}]`},
		{jsonPatch, "add creates no parent", object, `[{"op":"add","path":"/x/y","value":1}]`},
		{jsonPatch, "add below null", object, `[{"op":"add","path":"/n/y","value":1}]`},
		{jsonPatch, "add below a string", object, `[{"op":"add","path":"/s/y","value":1}]`},
		{jsonPatch, "add null", object, `[{"op":"add","path":"/c","value":null}]`},
		{jsonPatch, "add below an added null", object, `[{"op":"add","path":"/c","value":null},{"op":"add","path":"/c/d","value":1}]`},
		{jsonPatch, "add without a value", object, `[{"op":"add","path":"/c"}]`},
		{jsonPatch, "add keeps nulls in its value", object, `[{"op":"add","path":"/c","value":{"d":null,"e":[{"f":null}]}}]`},
		{jsonPatch, "add a large integer", object, `[{"op":"add","path":"/c","value":9007199254740993}]`},
		{jsonPatch, "add markup and accents", object, `[{"op":"add","path":"/<é>","value":"a && b\n"}]`},
		{jsonPatch, "add the whole document", object, `[{"op":"add","path":"","value":{"c":1}}]`},
		{jsonPatch, "replace a key", object, `[{"op":"replace","path":"/a/b","value":2}]`},
		{jsonPatch, "replace a null", object, `[{"op":"replace","path":"/n","value":2}]`},
		{jsonPatch, "replace with null", object, `[{"op":"replace","path":"/s","value":null}]`},
		{jsonPatch, "replace a missing key", object, `[{"op":"replace","path":"/a/c","value":2}]`},
		{jsonPatch, "replace without a value", object, `[{"op":"replace","path":"/s"}]`},
		{jsonPatch, "replace the whole document", object, `[{"op":"replace","path":"","value":{"c":1}}]`},
		{jsonPatch, "remove a key", object, `[{"op":"remove","path":"/a/b"}]`},
		{jsonPatch, "remove a null", object, `[{"op":"remove","path":"/n"}]`},
		{jsonPatch, "remove a missing key", object, `[{"op":"remove","path":"/a/c"}]`},
		{jsonPatch, "remove below a missing key", object, `[{"op":"remove","path":"/x/y"}]`},
		{jsonPatch, "remove the whole document", object, `[{"op":"remove","path":""}]`},

		{jsonPatch, "an escaped slash", odd, `[{"op":"remove","path":"/a~1b"}]`},
		{jsonPatch, "an escaped tilde", odd, `[{"op":"remove","path":"/m~0n"}]`},
		{jsonPatch, "escapes are undone once", odd, `[{"op":"remove","path":"/~01"}]`},
		{jsonPatch, "a lone tilde", odd, `[{"op":"remove","path":"/m~n"}]`},
		{jsonPatch, "a key that looks like an index", odd, `[{"op":"add","path":"/0","value":9}]`},
		{jsonPatch, "a key that is a dash", odd, `[{"op":"add","path":"/-","value":9}]`},
		{jsonPatch, "text before the first slash is dropped", object, `[{"op":"add","path":"spec/a/c","value":2}]`},
		{jsonPatch, "a key before the first slash is dropped too", object, `[{"op":"add","path":"a/c","value":2}]`},
		{jsonPatch, "text before the first slash of from", object, `[{"op":"copy","from":"x/s","path":"/c"}]`},
		{jsonPatch, "a path with no slash", object, `[{"op":"add","path":"c","value":2}]`},

		{jsonPatch, "a negative index on the way", nested, `[{"op":"replace","path":"/l/-1/k","value":9}]`},
		{jsonPatch, "a dash on the way", nested, `[{"op":"replace","path":"/l/-/k","value":9}]`},
		{jsonPatch, "add at -1 of an empty list", nested, `[{"op":"add","path":"/e/-1","value":9}]`},
		{jsonPatch, "remove at -1 of an empty list", nested, `[{"op":"remove","path":"/e/-1"}]`},

		{jsonPatch, "move a key", object, `[{"op":"move","from":"/a/b","path":"/c"}]`},
		{jsonPatch, "move a null", object, `[{"op":"move","from":"/n","path":"/c"}]`},
		{jsonPatch, "move a missing key", object, `[{"op":"move","from":"/x","path":"/c"}]`},
		{jsonPatch, "move onto itself", object, `[{"op":"move","from":"/a","path":"/a"}]`},
		{jsonPatch, "move into itself", object, `[{"op":"move","from":"/a","path":"/a/c"}]`},
		{jsonPatch, "move within a list", list, `[{"op":"move","from":"/l/0","path":"/l/2"}]`},
		{jsonPatch, "move without from", object, `[{"op":"move","path":"/c"}]`},
		{jsonPatch, "move the whole document", object, `[{"op":"move","from":"","path":"/c"}]`},
		{jsonPatch, "move over the whole document", object, `[{"op":"move","from":"/a","path":""}]`},
		{jsonPatch, "a copy is independent", object, `[{"op":"copy","from":"/a","path":"/c"},{"op":"remove","path":"/c/b"}]`},
		{jsonPatch, "copy a null", object, `[{"op":"copy","from":"/n","path":"/c"}]`},
		{jsonPatch, "copy a missing key", object, `[{"op":"copy","from":"/x","path":"/c"}]`},
		{jsonPatch, "copy into itself", object, `[{"op":"copy","from":"/a","path":"/a/c"}]`},
		{jsonPatch, "copy the whole document", object, `[{"op":"copy","from":"","path":"/c"}]`},
		{jsonPatch, "copy over the whole document", object, `[{"op":"copy","from":"/a","path":""}]`},

		{jsonPatch, "test an equal object", odd, `[{"op":"test","path":"","value":{"-":5,"0":4,"~1":3,"m~n":2,"a/b":1}}]`},
		{jsonPatch, "test another value", object, `[{"op":"test","path":"/a/b","value":2}]`},
		{jsonPatch, "test a number against its text", object, `[{"op":"test","path":"/a/b","value":"1"}]`},
		{jsonPatch, "test a reordered list", list, `[{"op":"test","path":"/l","value":["z","y","x"]}]`},
		{jsonPatch, "test a null", object, `[{"op":"test","path":"/n","value":null}]`},
		{jsonPatch, "test a null against a value", object, `[{"op":"test","path":"/n","value":0}]`},
		{jsonPatch, "test a missing key against null", object, `[{"op":"test","path":"/x","value":null}]`},
		{jsonPatch, "test a missing key against a value", object, `[{"op":"test","path":"/x","value":1}]`},
		{jsonPatch, "test below a missing key against null", object, `[{"op":"test","path":"/x/y","value":null}]`},
		{jsonPatch, "test a missing index against null", list, `[{"op":"test","path":"/l/3","value":null}]`},
		{jsonPatch, "test a missing key without a value", object, `[{"op":"test","path":"/x"}]`},
		{jsonPatch, "test a present key without a value", object, `[{"op":"test","path":"/s"}]`},
		{jsonPatch, "test an added null", object, `[{"op":"add","path":"/c","value":null},{"op":"test","path":"/c","value":null}]`},
		{jsonPatch, "test an object that holds null", `{"a":{"n":null}}`, `[{"op":"test","path":"/a","value":{"n":null}}]`},
		{jsonPatch, "test a list that holds null", `{"l":[null]}`, `[{"op":"test","path":"/l","value":[null]}]`},

		{mergePatch, "merge nothing", object, `{}`},
		{mergePatch, "merge objects", object, `{"a":{"c":2},"s":"new"}`},
		{mergePatch, "null removes", object, `{"a":{"b":null},"n":null,"x":null}`},
		{mergePatch, "merge creates parents", object, `{"x":{"y":{"z":1}}}`},
		{mergePatch, "nulls in a new object are stripped", object, `{"x":{"y":null}}`},
		{mergePatch, "an object over a string", object, `{"s":{"y":null,"z":1}}`},
		{mergePatch, "an object over null", object, `{"n":{"y":null,"z":1}}`},
		{mergePatch, "an object over a list", list, `{"l":{"y":null,"z":1}}`},
		{mergePatch, "a string over an object", object, `{"a":"text"}`},
		{mergePatch, "a list is replaced whole", list, `{"l":["w"]}`},
		{mergePatch, "null items stay", list, `{"l":[null,"w"]}`},
		{mergePatch, "nulls inside a new list are stripped", object, `{"x":[{"y":null,"z":1},[{"y":null}]]}`},
		{mergePatch, "nulls inside a list over a list are stripped", list, `{"l":[{"y":null,"z":1}]}`},
		{mergePatch, "nulls inside a list over a string are stripped", object, `{"s":[{"y":null,"z":1}]}`},
		{mergePatch, "nulls inside a list over an object stay", object, `{"a":[{"y":null,"z":1}]}`},
		{mergePatch, "the document's own nulls stay", `{"a":{"n":null},"l":[{"n":null}]}`, `{"a":{"b":1}}`},
		{mergePatch, "merge keys are not pointers", odd, `{"a/b":null,"m~0n":null}`},
	} {
		rows = append(rows, row{Type: r[0], Name: r[1], Document: []byte(r[2]), Patch: []byte(r[3])})
	}
	for _, op := range []string{"add", "replace", "remove"} {
		for _, index := range []string{"0", "2", "3", "4", "-", "-0", "-1", "-3", "-4", "-5", "01", "+1", "x", " 1", "0x1", "99999999999999999999"} {
			patch := encode([]any{map[string]any{"op": op, "path": "/l/" + index, "value": "new"}})
			rows = append(rows, row{Type: jsonPatch, Name: op + " at index " + index, Document: []byte(list), Patch: patch})
		}
	}
	return rows
}
