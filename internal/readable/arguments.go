package readable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Arguments are what a view tells its reader to ask for, such as "part=text from=40", as a tester types them.
type Arguments struct {
	Options
	Raw    bool // the raw bytes are wanted, not a view
	Offset int  // where they start
}

// ParseArguments reads arguments. None at all ask for the whole exchange.
func ParseArguments(text string) (a Arguments, err error) {
	last := ""
	for word := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(word, "=")
		number := map[string]*int{"from": &a.From, "offset": &a.Offset, "length": &a.Size}[name]
		switch {
		case number != nil:
			*number, err = strconv.Atoi(value)
			if err != nil || *number < 0 {
				return a, fmt.Errorf("%s takes a number, 0 or more; write it as %[1]s=120", name)
			}
			a.Raw = a.Raw || name == "offset"
		case name == "part":
			a.Part = value
		case name == "path":
			a.Path = value
		case last == "path": // a key with a space in it
			a.Path += " " + word
			continue
		default:
			return a, fmt.Errorf("a view takes no %.40q; give part=, path=, from=, offset= or length=", word)
		}
		last = name
	}
	return a, nil
}

// Suggestions returns the arguments that a view names, each once. Where a view says only "from=", it means the part
// and the path that it was made with, which shownWith holds.
func Suggestions(view string, shownWith Arguments) (all []string) {
	for line := range strings.Lines(view) {
		if !strings.HasPrefix(line, "belay: ") && !strings.HasPrefix(line, "[") {
			continue
		}
		for clause := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' || r == ',' }) {
			if one := argumentsIn(clause, shownWith); one != "" && !slices.Contains(all, one) {
				all = append(all, one)
			}
		}
	}
	return all
}

func argumentsIn(clause string, shownWith Arguments) string {
	var words []string
	for word := range strings.FieldsSeq(strings.Replace(clause, "offset ", "offset=", 1)) {
		if !strings.Contains(word, "[") {
			word = strings.TrimSuffix(word, "]")
		}
		// A value in capitals, as in path=NAME, is for the reader to fill in.
		if _, err := ParseArguments(word); err == nil && strings.Contains(word, "=") && !strings.HasSuffix(word, "=NAME") {
			words = append(words, word)
		}
	}
	if len(words) == 1 && strings.HasPrefix(words[0], "from=") {
		if shownWith.Path != "" {
			words = slices.Insert(words, 0, "path="+shownWith.Path)
		}
		if shownWith.Part != "" {
			words = slices.Insert(words, 0, "part="+shownWith.Part)
		}
	}
	return strings.Join(words, " ")
}
