"""Input methods for ambiguous input: phone keypad digits and pinyin."""
