"""From a request to a drawing in which every number was found or said."""
