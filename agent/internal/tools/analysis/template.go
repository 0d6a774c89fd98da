package analysis

import (
	"bytes"
	"strings"

	"belay/privacy"
)

// The words of a visited endpoint are cut from its redacted request. Redacting them by themselves would not do: what stands
// around a word may be all that shows it to be a secret, and hiding a word that a model wrote would confirm its guess.

// cutTemplate returns a template whose words come from a redacted URL. Its placeholders are belay's or a definition's.
func cutTemplate(template string, url privacy.Clean, r *privacy.Redactor) (text privacy.Clean) {
	for template != "" {
		before, rest, _ := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return privacy.Join(text, cutWords(template, url))
		}
		placeholder, isInURL := cut("{"+name+"}", url)
		if !isInURL {
			placeholder = privacy.Format("{%s}", r.Text(oneLine(name)))
		}
		text, template = privacy.Join(text, cutWords(before, url), placeholder), after
	}
	return text
}

func cutOperation(operation string, request privacy.Clean) privacy.Clean {
	for _, kind := range []privacy.Clean{privacy.Fixed("query "), privacy.Fixed("persisted ")} { // a request need not spell these
		if fields, found := strings.CutPrefix(operation, kind.String()); found {
			return privacy.Join(kind, cutWords(fields, request))
		}
	}
	return cutWords(operation, request)
}

// cutWords returns a text with each of its words cut from another, or withheld if that does not have it.
func cutWords(text string, from privacy.Clean) (result privacy.Clean) {
	separators := privacy.Fixed("/?&= ")
	for text != "" {
		end := strings.IndexAny(text+"/", separators.String())
		source := from
		if end == 0 {
			source, end = separators, 1
		}
		word, found := cut(text[:end], source)
		if !found {
			word = privacy.Fixed("[withheld]")
		}
		result, text = privacy.Join(result, word), text[end:]
	}
	return result
}

func cut(word string, from privacy.Clean) (privacy.Clean, bool) {
	at := bytes.Index(from.Searchable(), []byte(word))
	return from.Slice(at, len(word)), at >= 0
}

// oneLine keeps a name from the traffic from starting a row of its own.
func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }
