package wait

import (
	"context"
	"errors"
	"testing"
)

func TestALockCanBeGivenUpOn(t *testing.T) {
	lock := NewLock()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := lock.Lock(ended); err != nil {
		t.Fatalf("a free lock was refused: %v", err)
	}
	if err := lock.Lock(ended); !errors.Is(err, context.Canceled) || lock.TryLock() {
		t.Fatalf("a held lock was taken again: %v", err)
	}
	lock.Unlock()
	if !lock.TryLock() {
		t.Error("the lock is still held after Unlock")
	}
}

func TestSignalsCountAsOne(t *testing.T) {
	signal := NewSignal()
	signal.Send()
	signal.Send()
	if len(signal) != 1 {
		t.Errorf("%d signals wait, want 1", len(signal))
	}
}

func TestWhileEndsWithTheOtherContext(t *testing.T) {
	other, endOther := context.WithCancel(t.Context())
	ctx, cancel := While(t.Context(), other)
	defer cancel()
	if ctx.Err() != nil {
		t.Fatal("it ended before either context did")
	}
	endOther()
	<-ctx.Done()
	late, cancel := While(t.Context(), other)
	defer cancel()
	if late.Err() == nil {
		t.Error("it runs although the other context had ended already")
	}
}
