package link

// A batch gathers items for one transaction of the store.
type batch[T any] struct {
	store func([]T) error
	items []T
	bytes int
}

func (b *batch[T]) add(item T, size int) error {
	const fullItems, fullBytes = 1000, 8 << 20
	b.items = append(b.items, item)
	b.bytes += size
	if len(b.items) < fullItems && b.bytes < fullBytes {
		return nil
	}
	return b.flush()
}

func (b *batch[T]) flush() error {
	if len(b.items) == 0 {
		return nil
	}
	items := b.items
	b.items, b.bytes = nil, 0
	return b.store(items)
}
