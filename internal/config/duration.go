package config

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads "90s", "5m", a number of milliseconds, or "never".
func ParseDuration(text string) (Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if text == "never" {
		return Never, nil
	}
	if ms, err := strconv.ParseFloat(text, 64); err == nil && ms >= 0 && ms < math.MaxInt64/1e6 {
		return Duration(math.Round(ms * 1e6)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return Duration(d), nil
	}
	return 0, errors.New(`expected a time such as "90s" or "5m", a number of milliseconds, or "never"`)
}

// String gives the form that ParseDuration reads.
func (d Duration) String() string {
	if d == Never {
		return "never"
	}
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		return strings.TrimSuffix(text, "0s")
	}
	return text
}

// MarshalJSON writes the duration as a string.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON reads a string or a number.
func (d *Duration) UnmarshalJSON(data []byte) (err error) {
	if text := string(data); text != "null" {
		*d, err = ParseDuration(strings.Trim(text, `"`))
	}
	return err
}
