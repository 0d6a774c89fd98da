package export

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func TestALargeEntryReadsAsASmallOne(t *testing.T) {
	const messages = `"_webSocketMessages":[{"type":"send","time":NaN,"opcode":1,` +
		`"data":"a"},7,{"data":"/w==","opcode":2,"type":"receive"}]`
	inner := entryOf(
		object{
			"cookies": headerList("c: 1"), "queryString": headerList("q: 1"), "httpVersion": "h2",
			"bodySize": 90, "postData": object{"params": headerList("a: 1")},
		},
		object{"statusText": "Fine", "headers": headerList(inGzip), "bodySize": 2, "_x": "@",
			"content": object{"size": 2, "compression": 90, "text": "YQ==", "encoding": "base64", "mimeType": "a/b", "comment": "@"}})
	members := `"startedDateTime":"2026-01-02T03:04:05Z","comment":"mine","_connectionId":"1","_initiator":{"a":["@"]},` +
		inner[1:len(inner)-1]
	for _, entry := range []string{"{" + messages + "," + members + "}", "{" + members + "," + messages + "}"} {
		small := read(t, har(entry, harEmpty))
		if len(small) != 5 || string(small[1].Message.Payload) != "a" || small[2].Skipped == nil ||
			string(small[3].Message.Payload) != "\xff" {
			t.Fatalf("got %+v", small)
		}
		folder := t.TempDir()
		var large []Item
		err := Read(strings.NewReader(har(strings.ReplaceAll(entry, "@", strings.Repeat("x", smallEntry)), harEmpty)),
			folder, func(item Item) bool {
				large = append(large, item)
				return true
			})
		if left, _ := os.ReadDir(folder); err != nil || !reflect.DeepEqual(large, small) || len(left) > 0 {
			t.Errorf("got %+v, %v, and left %v", large, err, left)
		}
	}
}

func TestABadLargeEntryIsSkippedWithItsMessages(t *testing.T) {
	filler := `"_webSocketMessages":[{"data":"` + strings.Repeat("x", smallEntry) + `"}]`
	for _, entry := range []string{
		`{` + filler + `}`, `{` + filler + `,"request":{a:{"b":1}},` + harGet + `}`, `[{` + filler + `}]`,
	} {
		got, err := collect(strings.NewReader(har(entry, harEmpty)))
		if err != nil || len(got) != 2 || got[0].Skipped == nil || string(got[1].Exchange.Request) != get {
			t.Errorf("got %d items, %v", len(got), err)
		}
	}
	err := Read(strings.NewReader(har(`{`+filler+`,`+harGet+`}`)),
		filepath.Join(t.TempDir(), "absent"), func(Item) bool { return true })
	if _, ofDisk := errors.AsType[SpoolError](err); !ofDisk {
		t.Errorf("with nowhere to put the messages, got %v", err)
	}
}

func TestALargeMessageIsDecodedInPieces(t *testing.T) {
	const times = smallEntry / 16
	// The unit has an odd length, so that a piece ends at each place in it.
	text, binary := strings.Repeat("😀\\é\"a\n", times), strings.Repeat("\xff\x00\xfe", 8*times)
	written := strings.Repeat(`\ud83d\ude00\\\u00e9\"a\n`, times)
	got, err := collect(strings.NewReader(har(`{"_webSocketMessages":[{"data":"` +
		written + `","opcode":1,"type":"send"},{"data":"` +
		strings.ReplaceAll(inBase64(binary), "/", `\/`) + `","opcode":2},{"opcode":2,"data":"` + written + `"}],` + harGet + `}`)))
	if err != nil || len(got) != 4 || got[1].Message.Direction != httpmsg.ToServer {
		t.Fatalf("got %d items, %v", len(got), err)
	}
	for i, want := range []string{text, binary, text} {
		if m := got[i+1].Message; string(m.Payload) != want || m.Partial {
			t.Errorf("message %d has %d bytes, not %d", i+1, len(m.Payload), len(want))
		}
	}
}

func TestHugeValuesAreNotHeldInMemory(t *testing.T) {
	const size = 24 << 20
	for _, file := range []string{
		har(`{"_initiator":{"stack":"@"},` + harGet + `}`), har(`{"comment":"@",` + harGet + `}`),
		har(`{` + harGet + `,"response":{"content":{"comment":"@"}}}`), `{"log":{"pages":["@"],"entries":[` + harEmpty + `]}}`,
		har(`{"_webSocketMessages":[{"type":"send","_note":"@","data":"a"}],` + harGet + `}`),
	} {
		before, after, _ := strings.Cut(file, "@")
		var start, end runtime.MemStats
		var first Item
		runtime.ReadMemStats(&start)
		err := Read(io.MultiReader(strings.NewReader(before), io.LimitReader(repeated('A'), size), strings.NewReader(after)),
			t.TempDir(), func(item Item) bool {
				if item.Message == nil {
					first = item
				}
				return true
			})
		runtime.ReadMemStats(&end)
		if used := end.TotalAlloc - start.TotalAlloc; err != nil || string(first.Exchange.Request) != get || used > size/2 {
			t.Errorf("%s: %d bytes were allocated, %v", file, used, err)
		}
	}
}
