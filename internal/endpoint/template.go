package endpoint

import "strings"

// Template returns the template of one path by itself. It has no {slug}, which only siblings can show.
func Template(pathAndQuery string) string {
	texts, _ := Split(pathAndQuery)
	for i, text := range texts {
		texts[i] = classify(text).String()
	}
	return "/" + strings.Join(texts, "/")
}
