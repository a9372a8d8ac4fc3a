"""The schema, a module for each subject. A test holds it equal to what the migrations build."""
