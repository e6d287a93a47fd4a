package gotemplate

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// generator draws templates that end soon and give the same result on every run.
type generator struct {
	*rand.Rand
	// functions has the names of Sprig's functions by the kind of their result.
	functions map[reflect.Kind][]string
}

func newGenerator(seed uint64) *generator {
	g := &generator{rand.New(rand.NewPCG(seed, 0)), map[reflect.Kind][]string{}}
	skipped := slices.Concat(refused, []string{"keys", "values", "buildCustomCert", "derivePassword", "durationRound"})
	for _, name := range slices.Sorted(maps.Keys(hermetic)) {
		if !slices.Contains(skipped, name) {
			kind := reflect.TypeOf(hermetic[name]).Out(0).Kind()
			g.functions[kind] = append(g.functions[kind], name)
			g.functions[reflect.Invalid] = append(g.functions[reflect.Invalid], name)
		}
	}
	return g
}

// pick draws one of the choices, which have ¦ between them.
func (g *generator) pick(choices string) string {
	return g.one(strings.Split(choices, "¦"))
}

// word draws one of the choices, which have spaces between them.
func (g *generator) word(choices string) string {
	return g.one(strings.Fields(choices))
}

func (g *generator) one(choices []string) string {
	return choices[g.IntN(len(choices))]
}

// some joins from one to most results of draw.
func (g *generator) some(most int, separator string, draw func() string) string {
	parts := make([]string, 1+g.IntN(most))
	for i := range parts {
		parts[i] = draw()
	}
	return strings.Join(parts, separator)
}

// soup strings together from one to most of the choices.
func (g *generator) soup(most int, choices string) string {
	return g.some(most, "", func() string { return g.pick(choices) })
}

func (g *generator) template() (source string, naming bool) {
	switch draw := g.IntN(20); {
	case draw < 7:
		return "{{ " + g.call(reflect.Invalid, 2) + g.pick(`¦ | toJson¦ | printf "%#v"¦ | typeOf`) + " }}", false
	case draw < 9:
		return "{{ $x := 1 }}{{ $y := .names }}" + g.block(2), false
	case draw < 11:
		return g.syntax(), false
	case draw < 12:
		return "{{ " + g.word("slice index len eq lt printf html or") + " " + g.some(3, " ", g.leaf) + " }}", true
	default:
		topics := []func() string{g.printf, g.printf, g.regexp, g.regexp, g.semver, g.url, g.time, g.words, g.number, g.decoding, g.merge}
		return "{{ " + topics[g.IntN(len(topics))]() + " }}", false
	}
}

func (g *generator) leaf() string {
	return g.word(`.s .blank .unicode .n .zero .half .negative .million .tiny .yes .no .null .unset .unset.below .none .names
		.mixed .nothing .labels .nested .nested.a .nested.list $.other nil true false 0 1 2 -1 7 1.5 2.0 'a' "" "a" "app" "3" "1.9"`)
}

// value draws an operand, mostly of the given kind. Invalid stands for any kind.
func (g *generator) value(kind reflect.Kind, depth int) string {
	switch {
	case kind == reflect.Int:
		// Small, since many are counts.
		return g.pick("0¦1¦2¦3¦4¦5¦8¦12¦-1¦-3¦2.0¦(int .n)¦(len .names)¦" + g.pick("1¦2¦7¦.n¦(add 1 1)¦.unset¦1.5"))
	case g.IntN(25) == 0:
		return g.leaf()
	case depth > 0 && g.IntN(2) == 0 && len(g.functions[kind]) > 0:
		return "(" + g.call(kind, depth-1) + ")"
	}
	switch kind {
	case reflect.String:
		return g.pick(g.word(`.s .blank .unicode .lines "a" "app" "list" "o" "/" "1.2.3"`) + "¦" + g.text())
	case reflect.Bool:
		return g.word("true false .yes .no")
	case reflect.Map:
		return g.word(".labels .nested .nested.a .other .nothing .unset (dict)")
	case reflect.Slice:
		return g.pick(`.names¦.mixed¦.none¦.nested.list¦(until 3)¦(splitList " " "z y x")`)
	case reflect.Struct:
		return `(toDate "2006-01-02" "2024-02-29")`
	}
	if g.IntN(2) == 0 {
		return g.leaf()
	}
	return g.value([]reflect.Kind{reflect.String, reflect.Slice, reflect.Map, reflect.Int64, reflect.Float64}[g.IntN(5)], depth)
}

func (g *generator) text() string {
	return strconv.Quote(g.soup(7, "a¦b¦foo¦Bar¦X¦ ¦ ¦/¦.¦..¦-¦_¦,¦1¦20¦\n¦\t¦\"¦'¦<¦&¦\\¦é¦世¦\u00a0¦\u2028¦\x7f¦\b"))
}

// call draws a call, without parentheses, of a function with the given kind of result.
func (g *generator) call(result reflect.Kind, depth int) string {
	if result == reflect.Invalid && g.IntN(5) == 0 {
		name := g.word("and or not len index eq ne lt le gt ge print println html js urlquery")
		operands := map[string]int{"not": 1, "len": 1}[name]
		if operands == 0 {
			operands = 2 + g.IntN(6)/5
		}
		for range operands {
			name += " " + g.value(reflect.Invalid, depth)
		}
		return name
	}
	name := g.one(g.functions[result])
	signature := reflect.TypeOf(hermetic[name])
	total := signature.NumIn()
	if signature.IsVariadic() {
		total += g.IntN(4) - 1
	}
	words := []string{name}
	for i := range total {
		words = append(words, g.argument(name, signature, i, depth))
	}
	if last := len(words) - 1; last > 0 && g.IntN(4) == 0 {
		return words[last] + " | " + strings.Join(words[:last], " ")
	}
	return strings.Join(words, " ")
}

func (g *generator) argument(name string, signature reflect.Type, i, depth int) string {
	parameter := signature.In(min(i, signature.NumIn()-1))
	if signature.IsVariadic() && i >= signature.NumIn()-1 {
		parameter = parameter.Elem()
	}
	plain := strings.ToLower(strings.TrimPrefix(name, "must"))
	takesList := strings.Fields("append push prepend first last rest initial reverse compact uniq without slice concat sortalpha")
	switch {
	case parameter.Kind() == reflect.Map && (name == "set" || strings.HasPrefix(plain, "merge")):
		// A copy, since Go cannot print a dict that contains itself.
		return "(deepCopy " + g.value(reflect.Map, depth) + ")"
	case parameter.Kind() != reflect.Interface:
		return g.value(parameter.Kind(), depth)
	case i == 0 && slices.Contains(takesList, plain), i == 1 && slices.Contains([]string{"has", "chunk", "join"}, plain):
		return g.value(reflect.Slice, depth)
	}
	return g.value(reflect.Invalid, depth)
}

func (g *generator) block(depth int) string {
	action := func(text string) string { return g.pick("{{¦{{ ¦{{- ") + text + g.pick("}}¦ }}¦ -}}") }
	operand := func() string {
		return g.pick(g.leaf() + "¦" + g.leaf() + "¦.¦$x¦$y¦.name¦$y.k¦(" + g.leaf() + ").a")
	}
	return g.some(3, "", func() string {
		draw := g.IntN(5 + 4*min(depth, 1))
		switch draw {
		case 0:
			return g.pick(" ¦a¦ b\n¦\t¦\u00a0¦{{/* c */}}¦{{- /* c */}} ¦ {{/* c */ -}} ")
		case 1, 2:
			return action(operand())
		case 3:
			return action(g.word("$x $y") + g.pick(" := ¦ = ") + operand())
		case 4:
			if depth == 2 || g.IntN(3) > 0 {
				return "."
			}
			return action(g.word("break continue"))
		}
		keyword := []string{"if", "with", "range", "range"}[draw-5]
		head := g.pick("¦¦$x := ¦$y = ") + operand()
		if keyword == "range" {
			head = g.pick("¦$x := ¦$x, $y := ¦$x = ¦$y, $x = ") + g.word("$.names $.mixed $.labels $.nested.list $.none $.null 2 0 $y .")
		}
		otherwise := g.pick("¦¦else¦else¦else " + strings.Replace(keyword, "range", "if", 1) + " " + g.leaf())
		if otherwise != "" {
			otherwise = action(otherwise) + g.block(depth-1)
		}
		return action(keyword+" "+head) + g.block(depth-1) + otherwise + action("end")
	})
}

// syntax damages a valid template, or strings tokens together.
func (g *generator) syntax() string {
	const tokens = `{{¦}}¦{{- ¦ -}}¦ ¦ ¦ ¦ ¦(¦)¦|¦.¦.s¦.n¦$¦$x¦:=¦=¦,¦-¦1¦"a"¦'a'¦"¦\¦/*¦*/¦nil¦true¦print¦not¦if¦else¦end¦range¦with¦break¦é¦` + "\n¦`"
	if g.IntN(2) == 0 {
		return "{{" + g.soup(6, tokens) + "}}"
	}
	source := []rune(g.pick(`{{ $x := (print .s 1) }}{{ $x | len }}¦a {{- if .no }}b{{ else if not .no -}} c{{ else }}d{{ end }}¦` +
		`{{ range $i, $x := .names }}{{ $i }}{{ break }}{{ end }}¦{{ define "a" }}[{{ . }}]{{ end }}{{ template "a" .n }}¦` +
		`{{ block "b" .nested }}{{ (.a).b.c }}{{ end }} {{/* c */}}¦{{ print "a\tb\x41\u00e9\101" '\n' '\x41' }}`))
	at := g.IntN(len(source))
	return string(source[:at]) + g.pick("¦"+g.pick(tokens)) + string(source[min(at+g.IntN(3), len(source)):])
}

func (g *generator) float() string {
	number := []float64{math.Float64frombits(g.Uint64() >> 2), float64(g.IntN(2000)-1000) / 8, g.NormFloat64() * math.Pow10(g.IntN(50)-25),
		math.Ldexp(1, g.IntN(140)-70), float64(g.IntN(20000)) / 1000}[g.IntN(5)]
	return strconv.FormatFloat(number, 'e', -1, 64)
}

func (g *generator) printf() string {
	format := g.some(2, "|", func() string {
		return "%" + g.soup(2, "¦¦¦¦+¦-¦0¦ ¦"+g.pick("#¦¦0")) + g.pick("¦¦¦¦¦3¦8¦12¦"+g.pick("*¦[1]¦[2]¦[9]¦[¦[x]")) +
			g.pick("¦¦¦¦.0¦.2¦.9¦"+g.pick(".¦.*¦.[1]*")) + g.pick("v¦v¦s¦d¦q¦f¦g¦e¦"+g.pick("x¦X¦t¦T¦c¦U¦b¦o¦O¦E¦G¦F¦%¦z¦é¦"))
	})
	return fmt.Sprintf("printf %q %s", format, g.some(3, " ", func() string {
		return g.pick(g.leaf() + "¦" + g.float() + "¦" + g.text() + "¦" + g.pick(`255¦-42¦0¦128512¦(index .s 1)¦(float64 "-inf")¦(float64 "nan")¦(semver "1.2.3").Minor`))
	}))
}

func (g *generator) regexp() string {
	pattern := g.soup(6, `a¦a¦b¦é¦.¦*¦+¦?¦|¦(a)¦(b|ab)¦(?P<n>\w)¦[ab]¦[^a]¦^¦$¦\d¦\s¦\W¦\b¦`+g.pick(
		`(¦)¦(?:¦(?i)¦(?s)¦(?m)¦(?U)¦(?i-s:A)¦[¦]¦[^¦-¦{¦}¦{2}¦{1,2}¦{0,}¦{,2}¦{0}¦{1001}¦\¦\.¦\B¦\A¦\z¦\pL¦\p{^Lu}¦\Qa.\E¦\x61¦\141¦\1¦\<¦[[:alpha:]]¦[\d-a]¦[a&&b]¦[]a]¦(?<n>b)¦(|a)¦(a*)¦(?=a)`))
	arguments := fmt.Sprintf("%q %q", pattern, g.soup(8, "a¦a¦b¦ab¦A¦é¦É¦1¦٣¦ ¦\n¦.¦-¦{¦]¦<¦K"))
	switch name := g.word("regexMatch mustRegexMatch regexFind regexFindAll regexSplit regexReplaceAll regexReplaceAllLiteral"); name {
	case "regexFindAll", "regexSplit":
		return fmt.Sprintf("%s %s %s | toJson", name, arguments, g.word("-1 -1 0 1 2 3"))
	case "regexReplaceAll", "regexReplaceAllLiteral":
		return fmt.Sprintf("%s %s %q", name, arguments, g.soup(3, "<¦x¦$¦$0¦$1¦${1}¦$2¦$n¦${n}¦${¦$01"))
	default:
		return name + " " + arguments
	}
}

func (g *generator) semver() string {
	version := func(numbers string) string {
		return g.pick("¦v") + g.some(3, ".", func() string { return g.word(numbers) }) +
			g.pick("¦¦¦¦¦-0¦-rc.1¦-rc.10¦-rc¦+b1¦"+g.pick("-01¦-¦.4¦-a.b+c¦ ¦-1"))
	}
	const exact = "0 0 1 1 2 01"
	if g.IntN(4) == 0 {
		method := g.word("Compare LessThan GreaterThanEqual Equal")
		return fmt.Sprintf("$v := semver %q }}{{ $v.%s (semver %q) }} {{ $v.%s", version(exact), method, version(exact), g.word("IncPatch IncMinor IncMajor Original"))
	}
	constraint := g.some(2, g.pick(", ¦ ¦ || ¦ - ¦,¦||¦|"), func() string {
		return g.pick("¦¦=¦!=¦>¦<¦>=¦<=¦=>¦=<¦~¦~>¦^¦^") + g.pick("¦ ") + version("0 0 1 1 2 x *")
	})
	return fmt.Sprintf("semverCompare %q %q", constraint, version(exact))
}

func (g *generator) url() string {
	url := g.pick("https://¦https://¦S3://¦//¦¦mailto:¦/¦:") + g.pick("¦¦¦u@¦u:p%40!@¦:@¦@¦a@b@") + g.pick("example.com¦Ex.com:443¦[::1]:80¦[::1]¦¦h:¦é¦"+g.pick("h:x¦a b¦[1.2.3.4]¦a]")) +
		g.soup(4, "¦¦/¦/a¦/..¦%20¦%2F¦%e9¦ ¦é¦?¦?q=1¦#¦#f!¦:¦*¦+¦"+g.pick("%¦\n"))
	if g.IntN(3) == 0 {
		return fmt.Sprintf("omit (urlParse %q) %q | urlJoin", url, g.word("scheme host path none"))
	}
	return fmt.Sprintf("urlParse %q | toJson", url)
}

func (g *generator) time() string {
	if g.IntN(3) == 0 {
		span := g.pick("¦-¦+") + g.some(2, "", func() string { return g.pick("0¦1¦90¦1.5¦.25¦9000¦1.¦") + g.pick("h¦h¦m¦s¦ms¦us¦ns¦d¦") })
		return fmt.Sprintf(`durationRound %[1]q }} {{ toDate "2006" "2024" | mustDateModify %[1]q`, span)
	}
	var layout, text string
	for range 1 + g.IntN(4) {
		choices := strings.Split(g.word(`2006=2024=0001=99 06=68=69 01=02=12=13=2 1=2=11 Jan=Feb=dec=X January=March=Mar 02=29=31=1 2=5=30 _2=7=17
			Mon=Tue Monday=friday 15=23=7=24 03=12=01 3=0=11 04=59=60 4=5 05=07=07.25=07,5 5=9 05.000=01.120=01.1 05.99=01=01.1234567891 PM=AM=PM=pm pm=am=pm
			MST=UTC Z07:00=Z=+05:30=-00:00 -0700=-0830=Z -07=+02 T=T=t Janet=Janet _2006=_2020`), "=")
		separator := g.pick("-¦ ¦  ¦:¦/¦")
		layout += choices[0] + separator
		text += g.one(choices[1:]) + g.pick(separator+"¦"+separator+"¦"+separator+"¦"+separator+" ")
	}
	return fmt.Sprintf("$t := toDate %[1]q %[2]q }}{{ $t }} {{ toJson $t }} {{ unixEpoch $t }} {{ $t.Format %[1]q", layout, text)
}

func (g *generator) words() string {
	name := g.pick("snakecase¦snakecase¦kebabcase¦camelcase¦camelcase¦title¦untitle¦swapcase¦initials¦nospace¦wrap 4¦wrapWith 3 \"|\"¦abbrevboth 6 8¦abbrevboth -1 5")
	return fmt.Sprintf("%s %q | quote", name, g.soup(9, "a¦foo¦Bar¦HTTP¦X¦2¦40¦_¦-¦ ¦ ¦.¦!¦+¦É¦é¦ǆ¦世¦²"))
}

func (g *generator) number() string {
	spelling := g.pick("¦¦-¦+") + g.soup(4, "0¦0¦1¦7¦9¦.¦_¦e¦"+g.pick("0x¦0b¦0o¦E¦f¦p1¦e-2¦e999¦inf¦9223372036854775807¦18446744073709551615"))
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf(`%s | printf "%%[1]T %%[1]v"`, spelling)
	case 1:
		return fmt.Sprintf("int %[1]q }} {{ float64 %[1]q }} {{ atoi %[1]q }} {{ toDecimal %[1]q", spelling)
	case 2:
		return fmt.Sprintf("%[1]s }} {{ toJson %[1]s }} {{ round %[1]s %d", g.float(), g.IntN(12)-4)
	}
	return g.word("addf subf mulf divf maxf minf") + " " + g.some(3, " ", g.float)
}

func (g *generator) decoding() string {
	return fmt.Sprintf("%s %q | quote", g.word("b64dec b32dec"), g.soup(6, "MFRG¦MFRG¦ME¦A¦7¦=¦==¦====¦\n¦"+g.pick("a¦!¦ ¦/")))
}

func (g *generator) merge() string {
	var object func(depth int) string
	object = func(depth int) string {
		return "{" + g.some(3, ",", func() string {
			value := g.word(`null 0 1 "" "x" false true [] [1] [2,3] {}`)
			if depth > 0 && g.IntN(2) == 0 {
				value = object(depth - 1)
			}
			return g.word(`"a" "b" "c"`) + ":" + value
		}) + "}"
	}
	operand := func() string { return "(fromJson `" + object(2) + "`)" }
	return fmt.Sprintf("$d := %s }}{{ %s %s $d %s | toJson }} {{ toJson $d", operand(), g.word("merge mergeOverwrite"), operand(), operand())
}
