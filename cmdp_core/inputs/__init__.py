"""What users bring: arguments, tables and Gymnasium environments, checked at the door."""
