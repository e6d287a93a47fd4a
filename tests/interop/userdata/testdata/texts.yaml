# Each text is tried in each place of its group. places.json has the places, and userdata_test.go explains the keys.

# Every field goes through Jinja.
- places: [file, path, owner, boot command, command, later command, node name, API server, ntp, user, passwd, gecos, groups, home, shell, group, sudo, key, mount, label, device, mkfs, nodeadm file, eks file]
  texts: ["word", "{{ ds.meta_data.local_hostname }}", "a-{{ v1.region }}", "a{{ ds.meta_data.hostname }", "a{% if v1.region %}b{% endif %}c"]

# Jinja, in each of the ways that the provider escapes it.
- places: [file, command, API server]
  texts:
    - "{{ds.meta_data.instance_id}}"
    - "aws:///{{ v1.region }}/{{ v1.instance_id }}"
    - '{{ ds.meta_data["local-hostname"] }}'
    - "{{ ds.meta_data['local-hostname'] }}"
    - "azure://{{ ds.meta_data['local-hostname'] }}"
    - "a: {{ ds.meta_data['local-hostname'] }}"
    - "{{ v1.hostname.split('.')[0] }}"
    - '{{ v1.hostname.split(".") | first | upper }}'
    - "a{{ v1.zone | default('b') ~ '-' 'c' }}"
    - "a{{ v1.region if v1.region is not none and 1 not in [2, 3,] else -1.5e3 }}"
    - "a{{ 6 is divisibleby 3 }}{{ 7 // 2 ** 1 >= 0x1f != true }}{{ v1.region[1:][::-1] }}"
    - "a{{ {'b': {'c': 1}}['b']['c'] }}{{ dict(b=1, **{'c': 2}) | length }}{{ 1, }}"
    - "a{{ '}}' }} {{ '{{' }} {{ v1.region | length-1 }}"
    - "a{{ v1.region if v1 else v1 | b64enc }}"
    - "a {{- v1.region -}} b"
    - "a{{ v1.region -}}"
    - "a{{ ds .meta_data .region }}"
    - '{"a": {"b": {{ 1 }}}}'
    - '{"a":{"b":1}} %} #} ${a} %{b}'
    - "a{# note #}b"
    - "a{# note #}"
    - "{% raw %}${#a} {{ .b }} {%{% endraw %}."
    - "a{%- raw -%} {{ {%- endraw -%}."
    - "{% raw %}{{ .b }}{% endraw %}"
    - "{% raw %}{{ .b }}"
    - "a{% endraw %}."
    - "a{% for b in [1] %}{{ b }}{% else %}c{% endfor %}."
    - "a{% if v1.b %}{{ v1 | b64enc }}{% elif v1.c %}{% else %}{% endif %}."
    - "a{% set b = {'c': 2} %}{% set d = 1 %}{% do b.update({}) %}{{ b.c-d }}"
    - "a{% set b | indent(width=2) %}c{% endset %}{{ b }}"
    - "a{% macro b() %}c{% endmacro %}{% filter upper %}{% with d = 1 %}{{ b() }}{% endwith %}{% endfilter %}."
    - "{% if v1.region == 'north' %}b{% endif %}."
    - "a{% if 'b' in 'bc' and 'd' is eq 'd' %}e{% endif %}."
    - "a{% if v1.region %}b"
    - "a{% if v1.region %}b{% endfor %}."
    - "a{% else %}."
    - "a{% fi %}."
    - "a{% %}."
    - "a{% if v1.region }."
    - "a{{"
    - "a{{}}"
    - "a{{ v1.region"
    - "a{{ v1.region | }}"
    - "a{{ v1.region b }}"
    - "a{{ v1. }}"
    - "a{{ (v1.region }}"
    - "a{{ 'b }}"
    - "a{{ v1.region | b64enc }}"
    - "a{{ v1.local-hostname }}"
    - "a{{ ds.meta_data.instance-id }}"
    - "echo ${#items[@]}"
    - "echo ${#a} ${#}."
    - "echo ${name%.*} ${#}"
    - "printf '{%s}' a"
    - "docker ps --format {{.Names}}"
    - "docker inspect --format {{json .State}}"
    - "docker inspect --format {{json .}}"
    - "up {{ $labels.instance }}"
    - "a{{ v1\n  .region }}\nb\n"
    - "a{% if v1.region %}b{% endif %}"
- places: [file, command]
  texts: ["{% raw %}\n#!/bin/sh\necho ${#a}\n{% endraw %}\n"]

- places: [file, command, API server]
  undecided: true
  before: "a{{ "
  after: " }}"
  pieces: ["v1.region", "v1", ".region", "1", "'b'", '"c"', " ", " | ", "upper", "(", ")", "[", "]", "-", " ~ ", "*", ",", ":", " == ", " if ", " else ", " not ", " in ", " is ", "string", " or "]
- places: [file, command]
  undecided: true
  before: "a"
  after: "."
  pieces: ["{% if v1 %}", "{% endif %}", "{%- else %}", "{% raw %}", "{% endraw %}", "{#", "#}", "{{", "}}", "{", "}", "1", "%", " "]

# Unquoted YAML: what breaks the document or makes a map.
- places: [path, ntp, user, passwd, sudo, key, mount, mkfs, nodeadm ntp, nodeadm sudo, eks ntp]
  texts:
    - "ALL=(ALL) NOPASSWD:ALL"
    - "ALL=(ALL) NOPASSWD: ALL"
    - "ALL=(ALL)\tALL"
    - "ssh-ed25519 AAAA zoë@example.com\n"
    - "ssh-ed25519 AAAA\r\n"
    - "ssh-ed25519 AAAA\nssh-ed25519 BBBB"
    - "ssh-ed25519 AAAA laptop: work"
    - 'from="10.0.0.1" ssh-ed25519 AAAA'
    - "$6$rounds=4096$a/b.c"
    - "!$6$locked"
    - "!!"
    - "*"
    - "%admin ALL=ALL"
    - "@a"
    - "`a`"
    - "|a"
    - "- a"
    - "-E"
    - "a#b"
    - "nfs.example.com:/"
    - "fd00::"
    - "::1"
    - "="
    - "'a"
    - "a\e[0m"

# Unquoted YAML: what gets another type.
- places: [path, owner, ntp, user, passwd, gecos, groups, home, shell, group, sudo, device, mkfs, nodeadm ntp, eks ntp]
  texts: ["1000", "1000:50", "1000:1000", "true", "2001:0:0:0:0:0:0:1"]
- places: [ntp]
  texts: ["2001:db8::1", "2001:db8:0:0:0:0:0:1", "2001:0:0:0:0:0:0:60", "0:0:0:0:0:0:0:1", "10.0.0.1", "10.1", "1.", "0.pool.ntp.org", "0x1f", "0b1", "017", "019", "1_0", "1e3", "1.0e+3", "1.0e3", "1:30.5", ".5", "-.5", "-1", ".inf", "2024-01-31", "2024-1-31", "no", "nO", "y", "null", "~", "[fd00::1]", "# a"]
- places: [ntp]
  pieces: ["0", "1", "7", "9", "60", ":", ".", "_", "-", "+", "e", "x", "b"]
- places: [ntp, sudo]
  undecided: true
  pieces: ["a", "a", "1", " ", ":", "#", "-", "?", "!", "*", ",", "]", "%", "'", "\n", "\t"]

# Unquoted YAML that is written on purpose.
- places: [sudo, groups, nodeadm sudo]
  onPurpose: true
  texts: ['"ALL=(ALL) NOPASSWD: ALL"', "'a: b'", "['ALL=(ALL) NOPASSWD: ALL']", "[adm, wheel]", "false", "null", "a # b: c", "!!str 1", "|\n      a: b", "a\n    uid: 1000"]
- places: [mount, label, key]
  onPurpose: true
  texts: ["0", "2", "null", "a #1"]

# A file's content.
- places: [file, nodeadm file, eks file]
  texts:
    - "a\n  b\nc\n"
    - "\n\na\r\nb\r\n"
    - "\ta\nb"
    - "  a\n  b\n\n    c"
    - "  a\nb"
    - "\n  a\n b"
    - "   \na"
    - "  a\n# b"
    - "---\na: b\n...\n"
    - "é ✓ 🙂"
    - "\e[1mWelcome\e[0m"
    - "a\fb"
    - "a\x7fb"
    - "a\rb"
    - "a\Nb"
    - "a\Lb"
- places: [file]
  undecided: true
  pieces: ["a", " ", "  ", "\n", "\r\n", "\r", "\t", "#"]
- places: [command, API server]
  texts: ["a: b # c", "  a\nb", "\e[0m", "a\rb", "a\\", "'", "1000", "*", "a\Lb", "a\Nb"]

# YAML 1.1 also ends a line at U+2028 (\L), U+2029 (\P), U+0085 (\N) and CR, and the providers indent only after LF.
- places: [file, path, owner, boot command, command, later command, node name, API server, ntp, user, passwd, gecos, groups, home, shell, group, sudo, key, mount, label, device, mkfs, nodeadm file, nodeadm ntp, nodeadm sudo, eks file, eks ntp]
  texts: ["a\L", "a\P", "a\N", "a\r", "\La", "\Pa", "\Na", "a\Pb", "a\L b", "a\L\Lb", "a\L\L", "a\L ", "a \L", "a\L\n", "a\L\nb", "a\n\Lb", "a\N b", "a\r b", "a\L\tb", "a\L\_b"]
- places: [kubelet, nodeadm kubelet, eks kubelet]
  texts: ["a=b\L", "a=b\P", "a=b\N", "a=b\r", "\La=b", "a=b\L,c=d", "a=b\P,c=d", "a=b\N,c=d", "a=b\r,c=d"]
- places: [file, API server]
  undecided: true
  pieces: ["a", "a", " ", "\L", "\L", "\P", "\N", "\n", "\t", "#", "'", "\e"]

# The kubelet's flags.
- places: [kubelet, nodeadm kubelet, eks kubelet]
  texts:
    - "tier=web,zone=a"
    - "tier=web, zone=a"
    - " tier=web"
    - "tier=web "
    - "tier=web --v=2"
    - "tier=web --v 2"
    - "tier=web --v=2 a"
    - "tier=web #a"
    - '"tier=web, zone=a"'
    - '"tier=web'
    - "node-role.kubernetes.io/worker="
    - "a=b,kubernetes.io/role=c"
    - "a=b --node-labels k8s.io/c=d"
    - "node.kubernetes.io/a=b,kubelet.kubernetes.io/c=d,topology.kubernetes.io/zone=e,x-k8s.io/f=g"
    - "node-restriction.kubernetes.io/a=b"
- places: [kubelet]
  texts: ["host={{ ds.meta_data.local_hostname }}", "a={{ v1.region }}, b=c", "a={{ v1.region }} {{- 1 }}", "a={% if v1.region %}b{% endif %},c=d", "'a=b, c=d'"]
- places: [nodeadm kubelet]
  onPurpose: true
  texts: ['\"tier=web, zone=a\"', 'tier=\web']

# The cluster's name in EKS.
- places: [nodeadm name]
  texts: ["shop", "shop_eu-7", "2024", "007", "019", "1_2", "1e3", "1e-3", "1e999", "0x1f", "0xg", "0o7", "0b1", "1-2", "2024-01-31", "7up", "y", "no", "nO", "null", "inf"]

# Whether a lost line break matters depends on what follows in the document.
- places: [ntp, device, mkfs]
  undecided: true
  texts: ["a{% if v1.region %}b{% endif %}"]

# What only the machine knows, or a full parser.
- places: [file, command]
  undecided: true
  texts: ["{{ hostname }}", "{{ ds.metadata.hostname }}", "a{% if %}{% endif %}.", "{{ v1.region | first(1, 2) }}"]
