package export

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// zipped takes the name and the content of each file.
func zipped(files ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		content, _ := w.Create(file[0]) // a buffer does not fail
		_, _ = content.Write([]byte(file[1]))
	}
	_ = w.Close()
	return packed.String()
}

func TestPackedFiles(t *testing.T) {
	file := har(harEmpty)
	for _, packed := range []string{
		gzipped(file), gzipped("\ufeff" + file), gzipped(file[:9]) + gzipped(file[9:]), gzipped(get), zipped("a.txt", get),
		zipped("a/", "", "a/B.HAR", file, "__MACOSX/a/._B.HAR", "\x00\x05", "a/.DS_Store", ""),
	} {
		if x := one(t, packed); string(x.Request) != get {
			t.Errorf("%q gives %q", packed, x.Request)
		}
	}
	got := read(t, zipped("a.har", file, "notes.txt", get, "b.har", file))
	if len(got) != 3 || !strings.HasPrefix(got[2].Advice, "1 of the zip's files") {
		t.Errorf("two HARs and a text give %+v", got)
	}
}

func TestPlaywrightsBodiesAreAttached(t *testing.T) {
	entry := func(status int, response string) string {
		return fmt.Sprintf(`{"request":{"method":"POST","url":"https://a.test/","postData":{"text":"","params":[],"_file":"q.json"}},`+
			`"response":{"status":%d,"headers":[{"name":"A","value":"1"}],"content":{"size":-1,"_file":%q}}}`, status, response)
	}
	const binary = "\ufffd\xff\r\n"
	file := zipped("d/q.json", "{}", "d/r.bin", binary, "d/s.jsonl", `{"type":"send","opcode":1,"data":"a"}`+"\n",
		"d/har.har", har(entry(200, "r.bin"), entry(200, "../../etc/passwd"), entry(101, "s.jsonl")))
	folder := t.TempDir()
	var got []Item
	err := Read(strings.NewReader(file), folder, func(item Item) bool {
		got = append(got, item)
		return true
	})
	if left, _ := os.ReadDir(folder); err != nil || len(got) != 4 || len(left) > 0 {
		t.Fatalf("got %+v, %v, and left %v", got, err, left)
	}
	if x := got[0].Exchange; !bytes.HasSuffix(x.Request, []byte("\n{}")) || !bytes.HasSuffix(x.Response, []byte("\n"+binary)) ||
		x.Partial.Any() {
		t.Errorf("got %q and %q, %v", x.Request, x.Response, x.Partial)
	}
	if !got[1].Exchange.Partial.Response || string(got[3].Message.Payload) != "a" {
		t.Errorf("a missing body and a socket give %+v", got[1:])
	}
}

func TestFaultsOfAnArchive(t *testing.T) {
	long := gzipped(har(slices.Repeat([]string{harEmpty}, 50)...))
	if got, err := collect(strings.NewReader(long[:len(long)-4])); len(got) != 50 || !strings.Contains(fmt.Sprint(err), "cut") {
		t.Errorf("a cut gzip gives %d entries, %v", len(got), err)
	}
	whole := zipped("a.har", har())
	for file, want := range map[string]string{
		whole[:len(whole)-9]: "cut or damaged", zipped(): "0 files", zipped("a", get, "b", get): "2 files",
		gzipped(gzipped(get)): "inside an archive", zipped("a.zip", whole): "inside an archive",
		strings.ReplaceAll(whole, "\x14\x00\x08\x00\x08\x00", "\x14\x00\x09\x00\x08\x00"): "password",
		strings.ReplaceAll(whole, "\x14\x00\x08\x00\x08\x00", "\x14\x00\x08\x00\x09\x00"): "other than deflate",
	} {
		if got, err := collect(strings.NewReader(file)); len(got) > 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
}
