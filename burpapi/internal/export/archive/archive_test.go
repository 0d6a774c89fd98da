package archive

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"
)

const mebibyte = 1 << 20

func TestAGzipBombIsStopped(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	if _, err := w.Write(make([]byte, mebibyte)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	n, err := io.Copy(io.Discard, Gunzip(bytes.NewReader(bytes.Repeat(member.Bytes(), 4000))))
	if !errors.Is(err, ErrBomb) || n < allowance || n > 2*allowance {
		t.Errorf("unpacked %d bytes, %v", n, err)
	}
}

func TestAFileThatIsNamedAgainAndAgainCountsEachTime(t *testing.T) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	file, err := w.Create("a")
	if err == nil {
		_, err = file.Write(make([]byte, mebibyte))
	}
	closing := w.Close()
	z, opening := OpenZip(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err := errors.Join(err, closing, opening); err != nil {
		t.Fatal(err)
	}
	reads := 0
	for ; err == nil && reads < 1000; reads++ {
		_, err = z.ReadBeside("a", mebibyte)
	}
	if !errors.Is(err, ErrBomb) || reads < allowance/mebibyte {
		t.Errorf("%d reads ended with %v", reads, err)
	}
}
