package httpapi

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Whatever a server answers, the records end, each is one line of that answer, and an error never passes for one.
func FuzzRecords(f *testing.F) {
	for _, seed := range []string{
		": ping\nevent: a\ndata: {\"a\":1}\r\n\r\ndata: {\"error\":{\"message\":\"b\"}}\n", "{\"done\":false}\n{\"done\":tr",
		"<title>Gateway</title>", `[{"error":{"code":400,"metadata":{"raw":"a"}},"detail":[1]}]`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, answer string, inLines bool) {
		records := newRecords(strings.NewReader(answer), API{JSONLines: inLines, AsRecords: func(gjson.Result) []string { return nil }})
		for range strings.Count(answer, "\n") + 2 {
			record, err := records.Next()
			if err != nil {
				return
			}
			if len(record) == 0 || bytes.ContainsRune(record, '\n') || !strings.Contains(answer, string(record)) || isError(record) {
				t.Errorf("a record is %q", record)
			}
		}
		t.Error("there are more records than lines")
	})
}
