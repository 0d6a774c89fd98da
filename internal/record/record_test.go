package record_test

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/record"
)

func read(raw []byte) (*record.Record, error) {
	return record.Read(bufio.NewReader(bytes.NewReader(raw)))
}

func written(t testing.TB, r *record.Record) []byte {
	var out bytes.Buffer
	if _, err := r.WriteTo(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTheFormatIsThatOfTheProtocol(t *testing.T) {
	const want = "\x04rows\x00\x00\x00\x03" + "\x02id\x00\x00\x00\x017" + "\x02id\x00\x00\x00\x0212" + "\x03tls\x00\x00\x00\x011"
	got := written(t, record.New("rows").WithNumbers("id", 7, 12).WithFlag("tls", true).WithFlag("cut", false).WithText("notes", ""))
	if string(got) != want {
		t.Fatalf("wrote %q", got)
	}
	r, err := read(got)
	if err != nil || r.Kind != "rows" || !slices.Equal(r.Texts("id"), []string{"7", "12"}) || !r.Flag("tls") || r.Flag("cut") {
		t.Errorf("read %v, %v", r, err)
	}
	for end := range len(got) {
		if _, err := read(got[:end]); err == nil {
			t.Errorf("the first %d bytes pass for a record", end)
		}
	}
}

func TestLimitsAreKeptInBothDirections(t *testing.T) {
	for _, claim := range []string{"\x01a\xff\xff\xff\xff", "\x01a\x00\x00\x00\x01\x01b\x04\x00\x00\x01"} {
		if _, err := read([]byte(claim)); !errors.Is(err, record.ErrTooLarge) {
			t.Errorf("%q: %v", claim, err)
		}
	}
	var out bytes.Buffer
	_, err := record.New("send").With("request", make([]byte, httpmsg.MaxSize+1)).WriteTo(&out)
	if !errors.Is(err, record.ErrTooLarge) || out.Len() > 0 {
		t.Errorf("wrote %d bytes, %v", out.Len(), err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, record.New("row").WithPair(httpmsg.Exchange{Request: []byte("GET / HTTP/1.1\r\n\r\n"), Note: "é"})))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if r, err := read(raw); err == nil && !bytes.HasPrefix(raw, written(t, r)) {
			t.Errorf("%q was read as another record", raw)
		}
	})
}
