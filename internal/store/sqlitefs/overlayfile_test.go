package sqlitefs

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func openWith(t *testing.T, data []byte) (*contents, string) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := openContents(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.disk.Close() })
	return c, path
}

func TestChangesShowInMemoryAndNotOnTheDisk(t *testing.T) {
	random, original := rand.New(rand.NewPCG(1, 2)), bytes.Repeat([]byte("on disk"), 2000)
	c, path := openWith(t, original)
	want := bytes.Clone(original)
	for step := range 300 {
		at, data := random.IntN(5*blockSize), bytes.Repeat([]byte{byte(step)}, 1+random.IntN(2*blockSize))
		want = append(want, make([]byte, max(0, at+len(data)-len(want)))...)
		copy(want[at:], data)
		_, err := c.writeAt(data, int64(at))
		if step%3 == 0 {
			want = want[:random.IntN(len(want))]
			err = errors.Join(err, c.truncate(int64(len(want))))
		}
		from, got := random.IntN(len(want)+1), make([]byte, len(want)+1)
		n, _ := c.readAt(got, int64(from))
		if err != nil || !bytes.Equal(got[:n], want[from:]) {
			t.Fatalf("step %d reads the wrong %d bytes, with %v", step, n, err)
		}
	}
	if now, _ := os.ReadFile(path); !bytes.Equal(now, original) {
		t.Error("the file on the disk has changed")
	}
}

func TestAFileThatChangesMeanwhileIsNotRead(t *testing.T) {
	c, path := openWith(t, []byte("before"))
	if err := os.WriteFile(path, []byte("afterwards"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := c.readAt(make([]byte, 3), 0); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}
