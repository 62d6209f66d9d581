"""The gallery of enrolled speakers: enrolment, verification, identification and upkeep."""
