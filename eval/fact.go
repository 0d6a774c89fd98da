package eval

import (
	"regexp"
	"slices"
	"strings"
)

// A Fact is one value that an answer must give, with no other of its kind beside it. Letter case never counts.
type Fact struct {
	value    string
	kind     *regexp.Regexp // its first group is a value of the same kind
	inferred bool           // it is a conclusion, which the traffic does not spell out
}

// Path is the path of a URL or a file. A host, a query or a final slash may go with it.
func Path(path string) Fact {
	return newFact(strings.TrimSuffix(path, "/"), `(?:https?://[^/\s]+|^|[^\w/<])((?:/[\w.%~{}-]*[\w}])+)`)
}

// Number is a number or a version. One after a # is the id of an exchange, and no answer.
func Number(number string) Fact {
	return newFact(plainNumber(number), `(?:^|[^\w#./-])v?(\d+(?:[./-]\d+|,\d{3})*)`)
}

// Commit is the hash of a commit, which may be cut short as Git does.
func Commit(hash string) Fact { return newFact(hash[:7], `\b([0-9a-f]{7})[0-9a-f]*\b`) }

// OneOf is a name among others that could be meant.
func OneOf(name string, others ...string) Fact {
	names := []string{regexp.QuoteMeta(name)}
	for _, other := range others {
		names = append(names, regexp.QuoteMeta(other))
	}
	return newFact(name, `\b(`+strings.Join(names, "|")+`)\b`)
}

// Verdict is yes or no.
func Verdict(yes bool) Fact {
	fact := OneOf("no", "yes")
	if yes {
		fact = OneOf("yes", "no")
	}
	fact.inferred = true
	return fact
}

func newFact(value, kind string) Fact {
	return Fact{value: strings.ToLower(value), kind: regexp.MustCompile("(?i)" + kind)}
}

// fault returns why an answer does not give the fact, or "". It may repeat other values from the question.
func (f Fact) fault(answer, question, shown string) string {
	given, asked := f.valuesIn(answer), f.valuesIn(question)
	if !slices.Contains(asked, f.value) {
		given = slices.DeleteFunc(given, func(value string) bool { return slices.Contains(asked, value) })
	}
	switch {
	case len(given) == 0:
		return "no answer"
	case !slices.Contains(given, f.value):
		return "wrong"
	case len(given) > 1:
		return "several answers"
	case !f.inferred && !strings.Contains(strings.ToLower(shown), f.value):
		return "guessed"
	}
	return ""
}

// valuesIn returns each value of the fact's kind in a text, once.
func (f Fact) valuesIn(text string) (values []string) {
	for _, match := range f.kind.FindAllStringSubmatch(text, -1) {
		values = append(values, plainNumber(strings.ToLower(match[1])))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// plainNumber turns an amount such as 7,400.00 into 7400.
func plainNumber(value string) string {
	return strings.TrimSuffix(strings.ReplaceAll(value, ",", ""), ".00")
}

// finalAnswer returns what follows a reply's last "Answer:", or all of a reply without one.
func finalAnswer(reply string) string {
	parts := regexp.MustCompile(`(?i)\banswer\**:`).Split(reply, -1)
	return parts[len(parts)-1]
}
