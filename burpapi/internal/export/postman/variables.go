package postman

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
)

// Variables can name each other, so a small collection could otherwise grow without end.
const (
	maxNesting = 19 // as in Postman
	maxGrowth  = httpmsg.MaxSize
	// costOfLookUp makes many references to short values count as well.
	costOfLookUp = 256
	maxMissing   = 10
)

// ErrTooLarge ends a collection.
var ErrTooLarge = errors.New("the collection's variables and logins add over 64 MiB to it; export it in parts")

// variables holds the values that are in force at one item.
type variables struct {
	values  map[string]string
	missing map[string]bool // the references that had no value
	grown   int
}

func newVariables() variables {
	return variables{values: map[string]string{}, missing: map[string]bool{}}
}

// enter adds the variables of a folder or an item, until leave is called. An export leaves a secret's value empty.
func (v *variables) enter(list gjson.Result) (leave func()) {
	before := map[string]string{}
	for _, variable := range enabled(list) {
		name := variable.Get("key").String()
		if name == "" {
			name = variable.Get("id").String()
		}
		if _, seen := before[name]; !seen {
			before[name] = v.values[name]
		}
		v.values[name] = variable.Get("value").String()
	}
	return func() {
		for name, value := range before {
			v.values[name] = value
		}
	}
}

// enabled returns the elements of a list that are not switched off.
func enabled(list gjson.Result) (elements []gjson.Result) {
	for _, element := range list.Array() {
		if element.IsObject() && !element.Get("disabled").Bool() {
			elements = append(elements, element)
		}
	}
	return elements
}

var (
	reference = lazy.Regexp(`\{\{[^{}]+\}\}`)
	// plainReference is safe to show. Any other text in braces may be a payload or a secret.
	plainReference = lazy.Regexp(`^\{\{\$?[A-Za-z_][\w.: -]{0,39}\}\}$`)
)

// resolve fills in the variables of a text. One with no value stays as it is written.
func (v *variables) resolve(text string, remarks *compose.Remarks) string {
	for range maxNesting {
		resolved := reference().ReplaceAllStringFunc(text, v.valueOf)
		if !v.spend(0) {
			return ""
		}
		if resolved == text {
			break
		}
		text = resolved
	}
	for _, name := range reference().FindAllString(text, maxMissing) {
		if !plainReference().MatchString(name) {
			continue // such as {{7*7}}, which Postman sends as it is
		}
		remarks.LeaveOut("the value of " + name)
		if len(v.missing) < maxMissing && !strings.HasPrefix(name, "{{$") {
			v.missing[name] = true
		}
	}
	return text
}

func (v *variables) valueOf(reference string) string {
	value := v.values[reference[2:len(reference)-2]]
	if value == "" || !v.spend(len(value)+costOfLookUp) {
		return reference
	}
	return value
}

// spend counts bytes that are copied into a request, and reports whether they are within the limit.
func (v *variables) spend(size int) bool {
	v.grown += size
	return v.grown <= maxGrowth
}
