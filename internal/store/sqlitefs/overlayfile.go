package sqlitefs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"

	"github.com/ncruces/go-sqlite3/vfs"
	_ "github.com/ncruces/go-sqlite3/vfs/memdb" // registers the file system whose locks are used
)

const blockSize = 4096

var errChanged = errors.New("another belay changed the engagement while it was read")

// An overlayFile is one connection's handle on a file. The embedded File is empty, and serves for its locks.
type overlayFile struct {
	vfs.File
	contents *contents
}

func (f overlayFile) ReadAt(p []byte, offset int64) (int, error) { return f.contents.readAt(p, offset) }
func (f overlayFile) WriteAt(p []byte, offset int64) (int, error) {
	return f.contents.writeAt(p, offset)
}
func (f overlayFile) Truncate(size int64) error { return f.contents.truncate(size) }

func (f overlayFile) Size() (int64, error) {
	f.contents.mu.RLock()
	defer f.contents.mu.RUnlock()
	return f.contents.size, nil
}

// contents is a file on the disk, with the blocks that were changed since.
type contents struct {
	disk   *os.File    // nil for a new file
	opened fs.FileInfo // of disk

	mu     sync.RWMutex
	size   int64
	onDisk int64 // how much of the file on the disk still counts
	blocks map[int64][]byte
}

func openContents(path string) (*contents, error) {
	disk, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := disk.Stat()
	if err != nil {
		return nil, errors.Join(err, disk.Close())
	}
	return &contents{disk: disk, opened: info, size: info.Size(), onDisk: info.Size(), blocks: map[int64][]byte{}}, nil
}

// readDisk fills p from the disk, and with zeros past its end. No lock keeps
// a writer out, so it fails once the file has changed.
func (c *contents) readDisk(p []byte, offset int64) error {
	stored := min(int64(len(p)), max(0, c.onDisk-offset))
	clear(p[stored:])
	if stored == 0 {
		return nil
	}
	_, readErr := c.disk.ReadAt(p[:stored], offset)
	now, err := c.disk.Stat()
	if err != nil {
		return err
	}
	if now.Size() != c.opened.Size() || !now.ModTime().Equal(c.opened.ModTime()) {
		return errChanged
	}
	return readErr
}

func (c *contents) readAt(p []byte, offset int64) (int, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	length := min(int64(len(p)), max(0, c.size-offset))
	if err := c.readDisk(p[:length], offset); err != nil {
		return 0, err
	}
	for at := offset; at < offset+length; at += blockSize - at%blockSize {
		if block, changed := c.blocks[at/blockSize]; changed {
			copy(p[at-offset:length], block[at%blockSize:])
		}
	}
	if length < int64(len(p)) {
		return int(length), io.EOF
	}
	return len(p), nil
}

func (c *contents) writeAt(p []byte, offset int64) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	end := offset + int64(len(p))
	for at := offset; at < end; at += blockSize - at%blockSize {
		number := at / blockSize
		if c.blocks[number] == nil {
			block := make([]byte, blockSize)
			if err := c.readDisk(block, number*blockSize); err != nil {
				return 0, err
			}
			c.blocks[number] = block
		}
		copy(c.blocks[number][at%blockSize:], p[at-offset:])
	}
	c.size = max(c.size, end)
	return len(p), nil
}

func (c *contents) truncate(size int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size = size
	c.onDisk = min(c.onDisk, size)
	maps.DeleteFunc(c.blocks, func(number int64, _ []byte) bool { return number*blockSize >= size })
	if last, changed := c.blocks[size/blockSize]; changed {
		clear(last[size%blockSize:])
	}
	return nil
}
