package scope

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// burpOptions is the one part of Burp's project options that belay keeps.
type burpOptions struct {
	Target struct {
		Scope *burpScope `json:"scope"`
	} `json:"target"`
}

type burpScope struct {
	Advanced bool              `json:"advanced_mode"`
	Exclude  []json.RawMessage `json:"exclude"`
	Include  []json.RawMessage `json:"include"`
}

// burpRule has a prefix in Burp's simple mode, and the other fields in its advanced mode.
type burpRule struct {
	Enabled    bool   `json:"enabled"`
	Prefix     string `json:"prefix"`
	Subdomains bool   `json:"include_subdomains"`
	Protocol   string `json:"protocol"`
	Host       string `json:"host"`
	Port       string `json:"port"`
	File       string `json:"file"`
}

func (r burpRule) String() string {
	if r.Prefix != "" && r.Subdomains {
		return r.Prefix + " and its subdomains"
	}
	var fields []string
	for _, field := range [][2]string{{"protocol ", r.Protocol}, {"host ", r.Host}, {"port ", r.Port}, {"file ", r.File}} {
		if field[1] != "" {
			fields = append(fields, field[0]+field[1])
		}
	}
	return cmp.Or(r.Prefix, strings.Join(fields, ", "), "(empty)")
}

func readOptions(options []byte) (burpOptions, error) {
	const next = "in Burp, save the project settings again from Settings > Scope"
	var o burpOptions
	if json.Unmarshal(options, &o) != nil {
		return o, errors.New("the settings are not JSON of the shape that Burp writes; " + next)
	}
	if o.Target.Scope == nil {
		return o, errors.New("the settings hold no target.scope; " + next)
	}
	return o, nil
}

// KeepScope reduces Burp's project options to target.scope, since the rest can hold credentials.
func KeepScope(options []byte) ([]byte, error) {
	o, err := readOptions(options)
	if err != nil {
		return nil, err
	}
	return json.Marshal(o)
}

// FromBurp reads target.scope from Burp's project options. A rule that cannot be read is not an error: it fails safe,
// and Problems lists it.
func FromBurp(options []byte) (Scope, error) {
	o, err := readOptions(options)
	if err != nil {
		return Scope{}, err
	}
	var b burpReader
	include := b.rules(including, o.Target.Scope.Include)
	return Scope{include: include, exclude: b.rules(excluding, o.Target.Scope.Exclude)}, nil
}

// A burpReader turns Burp's rules into belay's. It must read the includes first, because the meaning of an exclude
// depends on them.
type burpReader struct {
	included []prefix
}

func (b *burpReader) rules(s side, list []json.RawMessage) []rule {
	var rules []rule
	for i, raw := range list {
		written := burpRule{Enabled: true}
		err := json.Unmarshal(raw, &written)
		if !written.Enabled {
			continue
		}
		r, fault := b.rule(s, written)
		if err != nil {
			fault = errors.New("has a field of the wrong type")
		}
		if fault != nil {
			effect := "it blocks all that its other fields match"
			if s == including {
				r = rule{host: func(string) bool { return false }}
				effect = "it matches nothing"
			}
			r.Problem = fmt.Sprintf("Burp's %s rule %d %v, so %s; rewrite it in Burp", s, i+1, fault, effect)
		}
		r.Text = written.String()
		rules = append(rules, r)
	}
	return rules
}

// rule converts one of Burp's rules. With an error, it still returns the parts of the rule that could be read.
func (b *burpReader) rule(s side, written burpRule) (rule, error) {
	if written.Prefix == "" {
		return advancedRule(s, written)
	}
	p, err := parsePrefix(written.Prefix)
	p.subdomains = written.Subdomains
	switch {
	case err != nil:
		return rule{}, err
	case s == excluding:
		return p.asExclude(b.included), nil
	case p.wildcard || p.openEnded || p.port == anyPort:
		return rule{}, errors.New("has a *, which is no wildcard in Burp's simple mode")
	}
	b.included = append(b.included, p)
	return p.asInclude(), nil
}
