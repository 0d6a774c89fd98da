package config

import "fmt"

// The rates at which a batch may be sent, in requests a second.
const (
	DefaultRate = 5.0
	minRate     = 0.01
	maxRate     = 100.0
)

// CheckRate refuses a number that is no rate at which belay sends. The error reads as the end of a sentence about the number.
func CheckRate(perSecond float64) error {
	if perSecond >= minRate && perSecond <= maxRate { // NaN is neither
		return nil
	}
	return fmt.Errorf("is out of range; give %g to %g requests a second", minRate, maxRate)
}

func (f *file) checkRate() error {
	if f.Tools.Rate == nil {
		return nil
	}
	if err := CheckRate(*f.Tools.Rate); err != nil {
		return fmt.Errorf("tools.rate %w, or remove it", err)
	}
	return nil
}
