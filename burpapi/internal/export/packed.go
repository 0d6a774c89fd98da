package export

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"belay/burpapi/internal/export/archive"
	"belay/burpapi/internal/export/foreign"
	"belay/internal/httpmsg"
)

// readPacked reads a file that may be gzipped or zipped. It opens no archive inside another.
func (r *reader) readPacked(file *bufio.Reader) error {
	start, err := file.Peek(len("PK\x03\x04"))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return readingFailed(err)
	case archive.IsGzip(start):
		return r.readFile(archive.Gunzip(file))
	case archive.IsZip(start):
		return r.readZip(file)
	}
	return r.readFile(file)
}

func (r *reader) readZip(file io.Reader) error {
	whole := spool{folder: r.spoolFolder}
	defer whole.close()
	size, err := io.Copy(&whole, file)
	if whole.err != nil {
		return SpoolError{whole.err}
	}
	if err != nil {
		return readingFailed(err)
	}
	r.zip, err = archive.OpenZip(&whole, size)
	if err != nil {
		return err
	}
	all := r.zip.Unread()
	wanted := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.EqualFold(path.Ext(name), ".har") })
	if len(wanted) == 0 {
		if err := foreign.ByFiles(all); err != nil || len(all) != 1 {
			return cmp.Or(err, fmt.Errorf("the zip holds %d files and none named *.har; unpack it and import what it holds", len(all)))
		}
		wanted = all
	}
	for _, name := range wanted {
		if err := r.readZipped(name); err != nil {
			return err
		}
	}
	if others := len(r.zip.Unread()); others > 0 {
		const advice = "%d of the zip's files were not read, as they are neither HARs nor their bodies; unpack it to import those"
		return r.yieldItem(Item{Advice: fmt.Sprintf(advice, others)})
	}
	return nil
}

func (r *reader) readZipped(name string) error {
	file, err := r.zip.Open(name)
	if err != nil {
		return err
	}
	return r.readFile(file)
}

// attach puts in the bodies that Playwright keeps beside its HAR. One that is missing or damaged leaves its message partial.
func (e *harEntry) attach(zip *archive.Zip) error {
	for _, body := range []*harBody{&e.Request.Body, &e.Response.Body} {
		name := optional[string](body.File)
		if name == "" {
			continue
		}
		content, err := zip.ReadBeside(name, httpmsg.MaxSize+1)
		switch {
		case errors.Is(err, archive.ErrBomb):
			return err
		case err != nil:
			continue
		case len(content) > httpmsg.MaxSize:
			return errTooLarge
		case body == &e.Response.Body && e.Response.Status == "101": // a WebSocket's messages, one on each line
			e.Sockets = slices.Concat([]byte("["), content)
			continue
		}
		// As base64, the bytes are spared the repairs that a body saved as text may need.
		body.Text = bodyText{bytes: base64.StdEncoding.AppendEncode(body.Text.bytes[:0], content), present: true}
		body.Encoding, body.File = "base64", nil
	}
	return nil
}
